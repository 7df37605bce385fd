package files

import (
	"io"
	"sync/atomic"

	"cep/internal/codec"
)

// A stream cuts an input into texts. It opens that when the first is wanted.
type stream struct {
	job    *job
	input  Input
	schema *codec.Schema
	bytes  atomic.Int64 // read so far

	file     io.ReadCloser
	splitter *codec.Splitter
}

func (s *stream) next(text *codec.Chunk) (err error) {
	if s.file == nil {
		if s.file, err = s.input.open(); err != nil {
			s.file = nil // it may hold a nil pointer
			return err
		}
		source := codec.Source{
			Name: s.input.name, Live: s.job.isLive(s.input), Pipe: !s.input.regular, Year: s.job.Year, After: s.job.lastRestored(), Now: now,
		}
		if arrival := s.input.arrival; arrival != 0 {
			source.Pipe, source.Now = true, func() int64 { return arrival }
		}
		if s.splitter, err = codec.NewSplitter(s, s.schema, source); err != nil {
			return err
		}
	}
	return s.splitter.Next(text)
}

// Read is for the splitter.
func (s *stream) Read(p []byte) (int, error) {
	n, err := s.file.Read(p)
	s.bytes.Add(int64(n))
	return n, err
}

func (s *stream) close() {
	if s.splitter != nil {
		s.splitter.Close()
	}
	if s.file != nil {
		_ = s.file.Close() // it was only read
	}
	s.file, s.splitter = nil, nil
}
