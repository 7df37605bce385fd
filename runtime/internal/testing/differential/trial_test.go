package differential

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing/fstest"

	"cep/compiler"
	"cep/compiler/network"
	"cep/internal/codec"
	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/testing/generate"
	"cep/runtime/internal/testing/reference"
	"cep/stdlib"
)

// A trial is a case that is compiled and decoded, with what the reference makes of it.
type trial struct {
	generate.Case
	seed    uint64
	folder  string // for files
	net     *network.Network
	program *engine.Program
	encoder *codec.Encoder
	input   []reference.Event // one for each row
	results []reference.Result
	want    string // their lines, which have no ids
}

func newTrial(c generate.Case, seed uint64, folder string) (*trial, error) {
	files := fstest.MapFS{"p.cep": {Data: []byte(c.Program())}, generate.TableFile: {Data: []byte(generate.TableText)}}
	cepx, _, err := compiler.Compile(files, []string{"p.cep"}, compiler.Options{})
	if err != nil {
		return nil, err
	}
	t := &trial{Case: c, seed: seed, folder: folder}
	if t.net, err = compiler.Load(cepx); err != nil {
		return nil, err
	}
	if t.program, err = engine.Load(t.net, stdlib.Standard()); err != nil {
		return nil, err
	}
	if err := t.decode(); err != nil {
		return nil, err
	}
	if t.results, err = reference.Run(t.net.Program, t.input, c.Until); err != nil {
		return nil, err
	}
	var lines []byte
	t.encoder = codec.NewEncoder(t.net.Program)
	for _, r := range t.results {
		lines = t.encoder.AppendLine(lines, &codec.Result{Time: r.Time, Rule: r.Rule, Type: r.Type, Key: r.Key, Fields: r.Fields})
	}
	t.want = string(lines)
	return t, nil
}

func (t *trial) decode() error {
	var decoders []*codec.Decoder
	for channel := range generate.Channels {
		schema, err := codec.ForChannel(t.net.Program, channel, stdlib.Standard())
		if err != nil {
			return err
		}
		decoders = append(decoders, schema.NewDecoder())
	}
	for _, row := range t.Rows {
		decoded := decoders[row.Channel].DecodeMessage(codec.Message{Payload: []byte(row.JSON)})
		if decoded.Kind != codec.Event {
			return fmt.Errorf("%s is no event: %w", row.JSON, decoded.Problem)
		}
		t.input = append(t.input, reference.Event{Time: decoded.Time, Type: decoded.Type, Fields: value.CloneAll(decoded.Fields), Late: row.Late})
	}
	return nil
}

// A way is one way to run the engine. It returns the lines of the results.
type way struct {
	name string
	run  func(*trial, *rand.Rand) (string, error)
}

// try runs a way with the random choices of the trial's seed. A panic is an error, so that it can be shrunk.
func (t *trial) try(w way) (lines string, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	return w.run(t, rand.New(rand.NewPCG(t.seed, uint64(len(w.name)))))
}

var ids = regexp.MustCompile(`"id":"[^"]*",`)

// check returns the first of some ways that goes wrong, and how. The first way is held against the reference,
// and the others against it, since the reference has no ids.
func (t *trial) check(ways []way) (way, error) {
	want := t.want
	for i, w := range ways {
		lines, err := t.try(w)
		got := lines
		if i == 0 {
			got = ids.ReplaceAllLiteralString(lines, "")
		}
		switch {
		case err == errNotApplicable: //nolint:errorlint // it is never wrapped
			continue
		case err != nil:
			return w, err
		case got != want:
			return w, difference(got, want)
		}
		want = lines
	}
	return way{}, nil
}

func difference(gotText, wantText string) error {
	got, want := slices.Collect(strings.Lines(gotText)), slices.Collect(strings.Lines(wantText))
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	excerpt := func(lines []string) string { return strings.Join(lines[same:min(same+4, len(lines))], "") }
	return fmt.Errorf("after %d results that agree, got\n%swant\n%s", same, excerpt(got), excerpt(want))
}

// shrunk describes the smallest case that it can find for which a way still goes wrong.
func (t *trial) shrunk(failed way) string {
	involved := []way{ways[0], failed}
	var fault error
	small := generate.Shrink(t.Case, func(c generate.Case) bool {
		smaller, err := newTrial(c, t.seed, t.folder)
		if err != nil {
			return false
		}
		if _, err = smaller.check(involved); err != nil {
			fault = err
		}
		return err != nil
	})
	return fmt.Sprintf("%s%v", small, fault)
}
