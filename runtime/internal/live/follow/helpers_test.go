package follow

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"cep/compiler"
	"cep/internal/codec"
	"cep/lang/value"
	"cep/runtime/internal/live"
	"cep/stdlib"
)

const plainEvent = "event E {\n id: string @key\n at: time @time\n}\nrule r { on e: E emit R { id } }"

func schemaOf(t testing.TB, source string) *codec.Schema {
	t.Helper()
	cepx, problems, err := compiler.Compile(fstest.MapFS{"x.cep": {Data: []byte(source)}}, []string{"x.cep"}, compiler.Options{})
	if err != nil {
		t.Fatal(err, problems)
	}
	net, err := compiler.Load(cepx)
	if err != nil {
		t.Fatal(err)
	}
	schema, err := codec.ForChannel(net.Program, 0, stdlib.Standard())
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

// A bench is a folder with a follower that takes its turns when told, on a clock of the test's. It is the intake too.
type bench struct {
	testing.TB
	folder string
	names  []string
	start  Start
	schema *codec.Schema
	now    time.Time

	follower *follower
	puts     [][]live.Piece
	ahead    map[int]bool
	problem  string
}

func newBench(t testing.TB, names ...string) *bench {
	b := &bench{TB: t, folder: t.TempDir(), names: names, schema: plainSchema(t), now: time.Date(2026, 3, 10, 0, 0, 0, 0, time.UTC)}
	t.Cleanup(b.stop)
	return b
}

var sharedSchema *codec.Schema

func plainSchema(t testing.TB) *codec.Schema {
	if sharedSchema == nil {
		sharedSchema = schemaOf(t, plainEvent)
	}
	return sharedSchema
}

func (b *bench) Schema() *codec.Schema { return b.schema }
func (b *bench) IsAhead(part int) bool { return b.ahead[part] }

func (b *bench) Report(problem error) {
	if b.problem = ""; problem != nil {
		b.problem = strings.ReplaceAll(problem.Error(), b.folder+"/", "")
	}
}

func (b *bench) Put(_ context.Context, pieces ...live.Piece) error {
	b.puts = append(b.puts, pieces)
	return nil
}

// parts returns the last that was said of each.
func (b *bench) parts() map[int]live.Piece {
	parts := map[int]live.Piece{}
	for _, p := range slices.Concat(b.puts...) {
		if p.Name == "" {
			p.Name = parts[p.Part].Name
		}
		if p.Place == "" {
			p.Place = parts[p.Part].Place
		}
		if parts[p.Part] = p; p.State == live.Gone {
			delete(parts, p.Part)
		}
	}
	return parts
}

func (b *bench) Places() map[int]string {
	places := map[int]string{}
	for part, p := range b.parts() {
		places[part] = p.Place
	}
	return places
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) path(name string) string { return filepath.Join(b.folder, name) }

func (b *bench) stop() {
	if b.follower != nil {
		b.follower.close()
		b.follower = nil
	}
}

// turn takes one, and reports whether there is more to do at once.
func (b *bench) turn() bool {
	b.Helper()
	if b.follower == nil {
		var paths []string
		for _, name := range b.names {
			paths = append(paths, b.path(name))
		}
		source, err := New(paths, b.start)
		b.must(err)
		source.now = func() time.Time { return b.now }
		b.follower, err = source.newFollower(b)
		b.must(err)
	}
	pause, err := b.follower.turn(b.Context())
	b.must(err)
	return pause == 0
}

// settle lets some time pass, in which the follower does all that it can.
func (b *bench) settle(passing time.Duration) {
	b.Helper()
	for i := range 4 {
		for b.turn() {
		}
		if b.follower.scanIn = 0; i == 1 {
			b.now = b.now.Add(passing)
		}
	}
}

func (b *bench) write(name, text string) {
	b.Helper()
	file, err := os.OpenFile(b.path(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	b.must(err)
	_, err = file.WriteString(text)
	b.must(err)
	b.must(file.Close())
	b.must(os.Chtimes(b.path(name), b.now, b.now))
}

func (b *bench) read(name string) string {
	b.Helper()
	text, err := os.ReadFile(b.path(name))
	b.must(err)
	return string(text)
}

func (b *bench) rename(from, to string) { b.must(os.Rename(b.path(from), b.path(to))) }
func (b *bench) remove(name string)     { b.must(os.Remove(b.path(name))) }
func (b *bench) truncate(name string)   { b.must(os.Truncate(b.path(name), 0)) }

func packed(extension, text string) string {
	var out bytes.Buffer
	var w io.WriteCloser = gzip.NewWriter(&out)
	if extension == ".zst" {
		w, _ = zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<16))
	}
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

// rows returns all that were put, each as show spells it.
func (b *bench) rows(show func(*codec.Row) string) (rows []string) {
	d := b.schema.NewDecoder()
	for _, p := range slices.Concat(b.puts...) {
		var c codec.Chunk
		if len(p.Rows) > 0 {
			b.must(d.Load(&c, p.Rows, 1))
		}
		for row := range d.Decode(&c) {
			rows = append(rows, show(row))
		}
	}
	return rows
}

func idOfRow(row *codec.Row) string {
	if row.Kind != codec.Event {
		return fmt.Sprintf("bad:%d", row.Line)
	}
	return strings.Clone(row.Fields[0].Str())
}

func wholeRow(row *codec.Row) string {
	if row.Kind == codec.Bad {
		return fmt.Sprintf("%d: %v", row.Line, row.Problem)
	}
	return fmt.Sprintf("%d: %s at %s", row.Line, row.Raw, value.Text(value.OfTime(row.Time)))
}

// expect lets the follower catch up, and checks the ids of all rows so far.
func (b *bench) expect(ids string) {
	b.Helper()
	b.settle(0)
	if got := strings.Join(b.rows(idOfRow), " "); got != ids {
		b.Fatalf("got the rows %q, want %q; the problem is %q", got, ids, b.problem)
	}
}

func (b *bench) expectProblem(text string) {
	b.Helper()
	if !strings.Contains(b.problem, text) || text == "" && b.problem != "" {
		b.Fatalf("the problem is %q, want %q", b.problem, text)
	}
}

// expectHolders checks the parts that hold the clock. One that is behind has a ! after its name.
func (b *bench) expectHolders(want string) {
	b.Helper()
	var holders []string
	for p := range maps.Values(b.parts()) {
		if p.Name = filepath.Base(p.Name); p.Part == live.Whole {
			p.Name = "whole"
		}
		if p.State < live.Ended {
			holders = append(holders, p.Name+map[live.State]string{live.Behind: "!"}[p.State])
		}
	}
	if slices.Sort(holders); strings.Join(holders, " ") != want {
		b.Fatalf("the clock is held by %q, want %q", holders, want)
	}
}

func lines(ids string) (text string) {
	for id := range strings.FieldsSeq(ids) {
		text += `{"id":"` + id + `","at":"2026-03-01T09:00:00Z"}` + "\n"
	}
	return text
}
