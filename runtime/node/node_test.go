package node

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"cep/compiler"
	"cep/runtime/internal/testing/pulsartest"
)

// The command reaches the rest of this package. It has no use for Status and Deploy, which programs may.
func TestAProgramRunsANodeAndChangesItsRules(t *testing.T) {
	compile := func(rule string) []byte {
		p, err := compiler.CompileText("a.cep", "event A { n: int  at: time @time }\nrule "+rule+" { on a: A emit B { n: a.n } }", compiler.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return p.Cepx
	}
	p, first := pulsartest.New(t), compile("first")
	target := Target{URL: p.URL, AdminURL: p.AdminURL, Namespace: p.Namespace, Name: "a"}
	ctx, stop := context.WithCancelCause(t.Context())
	defer time.AfterFunc(2*time.Minute, func() { stop(errors.New("it has taken too long")) }).Stop()
	ended := make(chan error, 1)
	go func() {
		err := Run(ctx, first, Options{Target: target, Slots: 1, Data: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
		stop(err)
		ended <- err
	}()
	awaitStatus := func(want string) {
		for text := new(strings.Builder); !strings.Contains(text.String(), want); {
			if err := Status(ctx, "", target, false, text); ctx.Err() != nil {
				t.Fatal(errors.Join(err, context.Cause(ctx)))
			}
		}
	}
	awaitStatus("rules at version 1")
	if err := Deploy(ctx, compile("second"), target, false, io.Discard, io.Discard); err != nil {
		t.Fatal(err)
	}
	awaitStatus("rules at version 2")
	stop(nil)
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
