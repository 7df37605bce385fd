package consume

import (
	"context"
	"errors"
	"io"
	"testing"
)

// Callers take io.EOF for the end of a topic, and would cover rows that they have not read.
func TestALostConnectionIsNotTheEndOfATopic(t *testing.T) {
	n := newConn(NewClient(Options{}))
	n.fail(io.EOF)
	if err := context.Cause(n.alive); err == nil || errors.Is(err, io.EOF) {
		t.Errorf("its consumers end with %v", err)
	}
}
