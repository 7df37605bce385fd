package follow

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// TestEachLineOnce has writers, a rotator and a follower that crashes take turns at random. Each step of a rotation is
// a turn of its own, so the follower meets every state in between.
func TestEachLineOnce(t *testing.T) {
	seeds := 40
	if more, err := strconv.Atoi(os.Getenv("CEP_TEST_ROTATIONS")); err == nil {
		seeds = more
	}
	for seed := range seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) { rotateAtRandom(t, uint64(seed)) })
	}
}

// A log is one name that is written to and rotated.
type log struct {
	*bench
	random *rand.Rand
	name   string
	header string // of CSV

	target   string   // the name of the file that its writer has open
	half     string   // the rest of a line that is half written
	rotated  []string // the extensions of its rotated files, from number 1 on
	steps    []func() // of the rotation under way
	isCopied bool     // and not yet truncated, so that what is written now may be lost

	written, mayBeLost []string
}

func rotateAtRandom(t *testing.T, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 1))
	b := newBench(t, [][]string{{"*.log*"}, {"a.log", "b.log"}, {"*.log"}, {"."}}[random.IntN(4)]...)
	var logs []*log
	for _, name := range []string{"a.log", "b.log"}[:1+random.IntN(2)] {
		l := &log{bench: b, random: random, name: name, target: name, header: []string{"", "Report\n\nid,at,more\n"}[seed%2]}
		b.write(name, l.header)
		logs = append(logs, l)
	}
	b.turn()
	attention := []int{1, 4, 10}[random.IntN(3)]
	for range 120 {
		switch l, n := logs[random.IntN(len(logs))], random.IntN(20+attention); {
		case n < 8:
			l.writeSome()
		case n < 18:
			l.rotateOn()
		case n == 18:
			b.stop()
			b.puts = b.puts[:max(1, len(b.puts)-random.IntN(4))] // The last ones had not been stored.
		case n == 19:
			for _, l := range logs {
				l.finishLine()
			}
			b.now = b.now.Add(time.Duration(random.Int64N(int64(2 * lingerLong))))
		default:
			if b.follower != nil && random.IntN(2) == 0 {
				b.follower.scanIn = 0
			}
			b.turn()
		}
	}
	for _, l := range logs {
		for l.finishLine(); len(l.steps) > 0; {
			l.rotateOn()
		}
	}
	b.settle(2 * lingerLong)
	checkEachOnce(t, b.rows(idOfRow), logs)
	if len(logs) == 2 && len(logs[0].mayBeLost)+len(logs[1].mayBeLost) == 0 {
		b.expectProblem("")
	}
}

func checkEachOnce(t *testing.T, rows []string, logs []*log) {
	times := map[string]int{}
	for _, id := range rows {
		times[id]++
	}
	for _, l := range logs {
		for _, id := range l.written {
			if n := times[id]; n > 1 || n == 0 && !slices.Contains(l.mayBeLost, id) {
				t.Fatalf("%s was read %d times, among %q", id, n, rows)
			}
			delete(times, id)
		}
	}
	if len(times) > 0 {
		t.Fatalf("these were never written: %v", times)
	}
}

func (l *log) finishLine() {
	if l.half != "" {
		l.write(l.target, l.half)
		l.half = ""
	}
}

func (l *log) writeSome() {
	l.finishLine()
	text := ""
	for range 1 + l.random.IntN([]int{2, 2, 12}[l.random.IntN(3)]) {
		id, more := fmt.Sprint(l.name[:1], len(l.written)), strings.Repeat("x", []int{0, 0, 0, 9000}[l.random.IntN(4)])
		if l.written = append(l.written, id); l.isCopied {
			l.mayBeLost = append(l.mayBeLost, id)
		}
		if l.header == "" {
			text += fmt.Sprintf(`{"id":%q,"at":"2026-03-01T09:00:00Z","more":%q}`+"\n", id, more)
		} else {
			text += id + ",2026-03-01T09:00:00Z," + more + "\n"
		}
	}
	if cut := len(text) - l.random.IntN(20); l.random.IntN(3) == 0 && !l.isCopied {
		text, l.half = text[:cut], text[cut:]
	}
	l.write(l.target, text)
}

func (l *log) numbered(i int) string { return fmt.Sprintf("%s.%d", l.name, i+1) }

func (l *log) rotateOn() {
	if len(l.steps) == 0 {
		l.planRotation()
	}
	l.steps[0]()
	l.steps = l.steps[1:]
}

func (l *log) then(step func()) { l.steps = append(l.steps, step) }

func (l *log) planRotation() {
	if len(l.rotated) > 0 && l.rotated[0] == "" && l.random.IntN(2) == 0 {
		l.planPacking()
	}
	l.then(func() {
		for i, extension := range slices.Backward(l.rotated) {
			l.rename(l.numbered(i)+extension, l.numbered(i+1)+extension)
		}
		l.rotated = slices.Insert(l.rotated, 0, "")
	})
	first := l.numbered(0)
	if l.random.IntN(2) == 0 {
		l.then(func() { l.rename(l.name, first); l.target = first })
		l.then(func() { l.write(l.name, "") })
		l.then(func() { l.finishLine(); l.target = l.name; l.write(l.name, l.header) })
		return
	}
	var copied string
	l.then(func() {
		text := l.read(l.name)
		copied = text[:l.random.IntN(len(text)+1)]
		l.write(first, copied)
	})
	l.then(func() { l.finishLine(); l.write(first, l.read(l.name)[len(copied):]); l.isCopied = true })
	l.then(func() { l.truncate(l.name); l.isCopied = false; l.write(l.name, l.header) })
}

func (l *log) planPacking() {
	name, extension := l.numbered(0), []string{".gz", ".zst"}[l.random.IntN(2)]
	text := packed(extension, l.read(name))
	cut := l.random.IntN(len(text) + 1)
	l.then(func() { l.write(name+extension, text[:cut]) })
	l.then(func() { l.write(name+extension, text[cut:]) })
	l.then(func() { l.remove(name); l.rotated[0] = extension })
}
