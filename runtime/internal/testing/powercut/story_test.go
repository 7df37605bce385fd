package powercut

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"cep/compiler"
	"cep/compiler/network"
	"cep/runtime/internal/testing/generate"
	"cep/runtime/replay"
)

// Rows of the first channel are posted, and those of the second are followed.
const posted, followed = 0, 1

// A step is one thing that is done to a server, at the real time that goes with an event time.
type step struct {
	time    int64
	channel int
	rows    string // if empty, it is one of the others
	deploy  *network.Network
	forget  string
}

// A story is a program, and what happens to its server.
type story struct {
	program  *network.Network
	steps    []step
	hasAdmin bool // a deploy or a forget, which a run on files has not

	idle     time.Duration // if set, the real time keeps pace with the events, and so steps the clock between them
	keep     time.Duration
	keepSize int64
}

func compile(c generate.Case) (*network.Network, error) {
	files := fstest.MapFS{"p.cep": {Data: []byte(c.Program())}}
	for name, text := range generate.Tables {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	cepx, _, err := compiler.Compile(files, []string{"p.cep"}, compiler.Options{})
	if err != nil {
		return nil, err
	}
	return compiler.Load(cepx)
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func newStory(seed uint64) (*story, error) {
	random := rand.New(rand.NewPCG(seed, 1))
	c, edited := generate.New(seed), (*network.Network)(nil)
	if seed%3 == 1 {
		withEdit := generate.Edited(seed, generate.Mixed)
		if _, err := compile(withEdit); err == nil { // either side of an edit may lack what a rule reads
			c = withEdit
			edited, _ = compile(c.Next())
		}
	}
	program, err := compile(c)
	if err != nil {
		return nil, err
	}
	rows := slices.DeleteFunc(c.Rows, func(r generate.Row) bool { return r.Late })
	first, last := rows[0].Time, rows[len(rows)-1].Time
	s := &story{
		program: program, idle: pick(random, 0, 100*time.Microsecond),
		keep: pick(random, time.Duration(last-first)/4+1, 2*time.Second, 0), keepSize: pick[int64](random, 16<<10, 64<<10, 64<<10, 2<<20),
	}
	forgets := seed%4 == 1
	for i, row := range rows {
		if i > len(rows)/3 && row.Time > rows[i-1].Time && random.IntN(3) == 0 {
			if edited != nil {
				s.addAdmin(step{time: rows[i-1].Time, deploy: edited})
				edited = nil
			} else if forgets {
				s.addAdmin(step{time: rows[i-1].Time, forget: "a"})
				forgets = false
			}
		}
		s.addRow(row, random)
	}
	s.addClock(min(c.Until, last+int64(60*24*time.Hour)))
	return s, nil
}

// addRow gives a row a step of its own, or has it go with the one before. Now and then a bad one comes after it.
func (s *story) addRow(row generate.Row, random *rand.Rand) {
	text := row.JSON + "\n"
	if random.IntN(10) == 0 {
		text += "{\"type\":\n"
	}
	if last := len(s.steps) - 1; last >= 0 && s.steps[last].rows != "" && s.steps[last].channel == row.Channel && s.steps[last].time == row.Time && random.IntN(2) == 0 {
		s.steps[last].rows += text
		return
	}
	s.steps = append(s.steps, step{time: row.Time, channel: row.Channel, rows: text})
}

func (s *story) addClock(at int64) {
	row := fmt.Sprintf("{\"$clock\":%q}\n", time.Unix(0, at).UTC().Format(time.RFC3339Nano))
	s.steps = append(s.steps, step{time: at, channel: followed, rows: row}, step{time: at, channel: posted, rows: row})
}

// addAdmin first fixes the clock, since the effect of a deploy or a forget depends on where that is.
func (s *story) addAdmin(admin step) {
	s.addClock(admin.time)
	s.steps, s.hasAdmin = append(s.steps, admin), true
}

// realTime returns that of a step.
func (s *story) realTime(i int) time.Time {
	const perStep = 400 * time.Millisecond
	at := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(s.steps[i].time - s.steps[0].time))
	if s.idle == 0 {
		at = at.Add(time.Duration(i) * perStep)
	}
	return at
}

// onFiles returns the results of `cep run`.
func (s *story) onFiles(folder string) ([]string, error) {
	var args []string
	for channel, name := range generate.Channels {
		var text []byte
		for _, step := range s.steps {
			if step.channel == channel {
				text = append(text, step.rows...)
			}
		}
		path := filepath.Join(folder, name+".jsonl")
		if err := os.WriteFile(path, text, 0o600); err != nil {
			return nil, err
		}
		args = append(args, name+"="+path)
	}
	inputs, err := replay.Inputs(s.program, args, nil)
	if err != nil {
		return nil, err
	}
	var results bytes.Buffer
	_, err = replay.Run(context.Background(), s.program, replay.Options{Inputs: inputs, Threads: 1, Results: &results})
	return slices.Collect(strings.Lines(results.String())), err
}
