package files

import (
	"fmt"
	"io"
	"slices"

	"cep/internal/codec"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/workers"
)

const (
	// outputBuffer is how much is printed at a time.
	outputBuffer = 64 << 10
	// partResults is how many results a thread encodes in one go. Fewer in all are not worth waking other threads for.
	partResults = 1024
	// partBuffer is about the most text that it makes of them. It leaves any others to the printer.
	partBuffer = 512 << 10
)

// A printer writes results as lines, in order. When there are many, each thread encodes a part of them.
type printer struct {
	out     io.Writer
	encoder *codec.Encoder
	omitIDs bool
	pool    *workers.Pool
	text    []byte // not written yet
	parts   []part
}

// A part is some results in a row: the first ones as text, and those that are left.
type part struct {
	text []byte
	left []engine.Result
}

func newPrinter(j *job, pool *workers.Pool) *printer {
	return &printer{
		out: j.Results, encoder: codec.NewEncoder(j.program.Net.Program), omitIDs: j.OmitIDs,
		pool: pool, parts: make([]part, pool.Size()),
	}
}

func (p *printer) print(results []engine.Result) error {
	for some := range slices.Chunk(results, partResults*len(p.parts)) {
		printSome := p.printShared
		if len(some) <= partResults {
			printSome = p.printAlone
		}
		if err := printSome(some); err != nil {
			return err
		}
	}
	return nil
}

func (p *printer) printShared(results []engine.Result) error {
	p.pool.Share(func(i int) {
		from, to := len(results)*i/len(p.parts), len(results)*(i+1)/len(p.parts)
		p.parts[i].text, p.parts[i].left = p.encode(p.parts[i].text[:0], results[from:to], partBuffer)
	})
	for _, part := range p.parts {
		if err := p.flush(); err != nil {
			return err
		}
		if err := p.write(part.text); err != nil {
			return err
		}
		if err := p.printAlone(part.left); err != nil {
			return err
		}
	}
	return nil
}

func (p *printer) printAlone(results []engine.Result) error {
	for len(results) > 0 {
		p.text, results = p.encode(p.text, results, outputBuffer)
		if len(p.text) < outputBuffer {
			break
		}
		if err := p.flush(); err != nil {
			return err
		}
	}
	return nil
}

// encode appends lines until the text has reached a size, and returns the results that are left.
func (p *printer) encode(text []byte, results []engine.Result, size int) ([]byte, []engine.Result) {
	for ; len(results) > 0 && len(text) < size; results = results[1:] {
		line := results[0].ForEncoder()
		if p.omitIDs {
			line.ID = ""
		}
		text = p.encoder.AppendLine(text, line)
	}
	return text, results
}

func (p *printer) flush() error {
	err := p.write(p.text)
	p.text = p.text[:0]
	return err
}

func (p *printer) write(text []byte) error {
	if len(text) == 0 {
		return nil
	}
	_, err := p.out.Write(text)
	return outputError(err)
}

func outputError(err error) error {
	if err != nil {
		return fmt.Errorf("printing results: %w", err)
	}
	return nil
}
