package codec

import (
	"errors"
	"fmt"
	"io"

	"cep/compiler/network"
	"cep/internal/cidr"
	"cep/lang/value"
	"cep/stdlib"
)

// ReadTable reads all rows of a fixed table's file as records of its type, which needs no time.
// The first bad row is an error.
func ReadTable(p *network.Program, t *network.Table, lib *stdlib.Library, name string, r io.Reader) ([]value.Value, error) {
	s, err := schemaOf(p, &network.Channel{Types: []int{t.Type}}, lib)
	if err != nil {
		return nil, err
	}
	s.timeless = true
	splitter, err := NewSplitter(r, s, Source{Name: name})
	if err != nil {
		return nil, err
	}
	defer splitter.Close()
	var records []value.Value
	for d, c := s.NewDecoder(), new(Chunk); ; {
		if err := splitter.Next(c); errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return nil, err
		}
		for row := range d.Decode(c) {
			if row.Kind == Bad {
				return nil, fmt.Errorf("%s:%d: %w", name, row.Line, row.Problem)
			}
			if row.Kind == Other {
				continue
			}
			if err := checkNetwork(t, row.Fields); err != nil {
				return nil, fmt.Errorf("%s:%d: field `%s`: %w", name, row.Line, p.Types[t.Type].Record.Fields[t.Key[0]].Name, err)
			}
			records = append(records, value.OfRecord(value.CloneAll(row.Fields)))
		}
	}
}

// checkNetwork refuses a row of a table of networks whose key is there, but is no network.
func checkNetwork(t *network.Table, fields []value.Value) error {
	if !t.ByNetwork || fields[t.Key[0]].IsMissing() {
		return nil
	}
	_, err := cidr.Key(fields[t.Key[0]].Str())
	return err
}
