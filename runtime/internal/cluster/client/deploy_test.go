package client

import (
	"errors"
	"io"
	"testing"
	"time"

	"cep/runtime/internal/cluster/task"
)

func TestADeployDoesNotWaitForAnApplicationThatHasBeenStopped(t *testing.T) {
	a := newApp(t)
	ended := make(chan error, 1)
	go func() {
		_, err := awaitActive(a.ctx, a.client, "a", 2, io.Discard)
		ended <- err
	}()
	for ; len(ended) == 0; task.Sleep(a.ctx, task.System, 50*time.Millisecond) {
		a.put("cep.a.status", `{"name":"leader","clock":{"version":1,"stopped":true}}`)
	}
	if err := <-ended; !errors.Is(err, errStopped) {
		t.Errorf("got %v", err)
	}
}
