package client

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"testing"

	"cep/runtime/internal/live/files"
)

func (a *app) sender() (*Sender, *strings.Builder) {
	a.t.Helper()
	notes := new(strings.Builder)
	s, err := NewSender(a.ctx, a.net, a.target, notes)
	a.check(err)
	a.t.Cleanup(s.Close)
	return s, notes
}

// sendUntilRefused returns the error with which a sender stops.
func (a *app) sendUntilRefused(s *Sender) (err error) {
	for err == nil {
		err = cmp.Or(s.Send(a.ctx, files.Row{Payload: make([]byte, 2000)}), s.Flush(a.ctx))
	}
	return err
}

func TestSendNamesWhatStopsIt(t *testing.T) {
	for want, harm := range map[string]func(*app){
		"maxMessageSize": func(a *app) { a.admin(http.MethodPost, "events", "/maxMessageSize", 1000) },
		"Terminated":     func(a *app) { a.admin(http.MethodPost, "events", "/terminate", nil) },
		"backlog quota": func(a *app) {
			quota := map[string]any{"limitSize": 100, "limitTime": -1, "policy": "producer_request_hold"}
			a.server.Admin(a.t, http.MethodPost, "namespaces/"+a.server.Namespace+"/backlogQuota", quota)
			a.admin(http.MethodPut, "events", "/unload", nil) // in place of the broker's check, once a minute
		},
	} {
		t.Run(want, func(t *testing.T) {
			a := newApp(t)
			s, _ := a.sender()
			a.check(cmp.Or(s.Send(a.ctx, files.Row{Payload: make([]byte, 2000)}), s.Flush(a.ctx)))
			harm(a)
			if err := a.sendUntilRefused(s); !strings.Contains(err.Error(), want) {
				t.Errorf("got the error %q", err)
			}
		})
	}
}

func TestSendSaysThatItWaits(t *testing.T) {
	a := newApp(t)
	s, notes := a.sender()
	calls := 0
	a.check(s.await(a.ctx, s.producers["events"][0], func(ctx context.Context) error {
		if calls++; calls == 1 {
			<-ctx.Done()
		}
		return ctx.Err()
	}))
	if calls != 2 || !strings.Contains(notes.String(), "events; still waiting") {
		t.Errorf("after %d calls, the notes are %q", calls, notes)
	}
}
