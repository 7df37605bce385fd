package play

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"cep/cmd/internal/cli"
)

// maxSpool bounds the results of a run, and again its rejected rows, so that a slip in a rule cannot fill the disk.
const maxSpool = 4096 << 20

// A spool is a temporary file of lines, which is written once and then read by any number of requests.
type spool struct {
	cli.Spool
	size int64
}

func newSpool() (*spool, error) {
	file, err := cli.NewSpool()
	return &spool{Spool: file}, err
}

func (s *spool) Write(text []byte) (int, error) {
	s.size += int64(len(text))
	if s.size > maxSpool {
		return 0, fmt.Errorf("they are more than the %d GiB that the workbench keeps; narrow the rules, or use `cep run`", maxSpool>>30)
	}
	return s.Spool.Write(text)
}

// each calls visit with each line, which it may not keep, until that returns false.
func (s *spool) each(ctx context.Context, visit func(line []byte) bool) error {
	lines := bufio.NewScanner(cli.Interruptible(ctx, io.NewSectionReader(s, 0, s.size)))
	lines.Buffer(make([]byte, 64<<10), 1<<30)
	for wantsMore := true; wantsMore && lines.Scan() && lines.Err() == nil; { // after an error, a line may be cut short
		wantsMore = visit(lines.Bytes())
	}
	if errors.Is(lines.Err(), os.ErrClosed) {
		return errReplaced
	}
	return lines.Err()
}

// close makes the requests that still read it fail.
func (s *spool) close() {
	_ = s.Close() // nothing in it is needed any more
}
