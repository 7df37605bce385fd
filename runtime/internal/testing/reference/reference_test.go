package reference

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cep/compiler"
	"cep/compiler/network"
	"cep/internal/codec"
	"cep/lang/value"
	"cep/runtime/internal/testing/project"
	"cep/stdlib"
)

// TestGoldenCases holds the reference itself to results that neither evaluator has produced.
func TestGoldenCases(t *testing.T) {
	goldens, err := filepath.Glob(project.Path("testdata/cases/*/*.golden"))
	if err != nil || len(goldens) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, golden := range goldens {
		folder, name := filepath.Split(strings.TrimSuffix(golden, ".golden"))
		t.Run(name, func(t *testing.T) {
			stem, _, _ := strings.Cut(name, ".")
			compiled, err := compiler.Open(folder+stem+".cep", compiler.Options{})
			if err != nil {
				t.Fatal(err)
			}
			p := compiled.Network.Program
			input, until := readInput(t, p, folder+name)
			outcome, err := Run(p, input, until)
			if err != nil {
				t.Fatal(err)
			}
			var got []byte
			encoder := codec.NewEncoder(p)
			for _, r := range outcome.Results {
				got = encoder.AppendLine(got, &codec.Result{Time: r.Time, Rule: r.Rule, Type: r.Type, Key: r.Key, Fields: r.Fields})
			}
			if want, err := os.ReadFile(golden); err != nil || string(got) != string(want) {
				t.Errorf("got\n%swant\n%s%v", got, want, err)
			}
		})
	}
}

// readInput returns a case's events in order, and the time of its last `$clock` row.
func readInput(t *testing.T, p *network.Program, stem string) (input []Event, until int64) {
	until = longAgo
	for i, channel := range p.Channels {
		for _, suffix := range []string{".jsonl", ".csv", ".log", "/" + channel.Name + ".jsonl", "/" + channel.Name + ".csv"} {
			file, err := os.Open(stem + suffix)
			if err != nil {
				continue
			}
			defer file.Close()
			if channel.From == "" {
				continue
			}
			for _, row := range readRows(t, p, i, file) {
				switch row.Kind {
				case codec.Event:
					input = append(input, Event{Time: row.Time, Type: row.Type, Fields: row.Fields})
				case codec.Clock:
					until = max(until, row.Time)
				}
			}
		}
	}
	slices.SortStableFunc(input, func(a, b Event) int { return cmp.Compare(a.Time, b.Time) })
	return input, until
}

func readRows(t *testing.T, p *network.Program, channel int, file *os.File) (rows []codec.Row) {
	schema, err := codec.ForChannel(p, channel, stdlib.Standard())
	if err != nil {
		t.Fatal(err)
	}
	splitter, err := codec.NewSplitter(file, schema, codec.Source{Name: file.Name(), Year: 2000})
	if err != nil {
		t.Fatal(err)
	}
	defer splitter.Close()
	for {
		var chunk codec.Chunk
		if err := splitter.Next(&chunk); errors.Is(err, io.EOF) {
			return rows
		} else if err != nil {
			t.Fatal(err)
		}
		for row := range schema.NewDecoder().Decode(&chunk) {
			row.Fields = value.CloneAll(row.Fields)
			rows = append(rows, *row)
		}
	}
}
