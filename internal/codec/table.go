package codec

import (
	"errors"
	"fmt"
	"io"

	"cep/compiler/network"
	"cep/lang/value"
	"cep/stdlib"
)

// ReadTable reads all rows of a file as records of the type at an index of p.Types, which needs no time.
// The first bad row is an error.
func ReadTable(p *network.Program, typ int, lib *stdlib.Library, name string, r io.Reader) ([]value.Value, error) {
	s, err := newSchema(p, []int{typ}, "", lib)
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
			records = append(records, value.OfRecord(value.CloneAll(row.Fields)))
		}
	}
}
