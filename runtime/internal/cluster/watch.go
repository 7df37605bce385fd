package cluster

import (
	"context"
	"errors"
	"fmt"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/link"
	"cep/runtime/internal/cluster/record"
)

// A watched reader fails if its topic has records and none arrives, as when a subscription has stuck.
// It is for the clock's topics, of which nothing else says when a record is due.
type watched struct {
	link.Reader
	client   *broker.Client
	topic    string
	position record.Position
}

func watch(client *broker.Client, topic string, r link.Reader, after record.Position) *watched {
	return &watched{r, client, topic, after}
}

var errQuiet = errors.New("no record has come")

func (w *watched) Next(ctx context.Context) (broker.Message, error) {
	for behind := false; ; {
		waiting, cancel := context.WithTimeoutCause(ctx, link.StallTimeout, errQuiet)
		m, err := w.Reader.Next(waiting)
		cancel()
		switch {
		case err == nil:
			w.position = m.Position
			return m, nil
		case !errors.Is(err, errQuiet):
			return m, err
		case behind:
			return m, fmt.Errorf("%s has stopped arriving after %v", w.topic, w.position)
		}
		end, err := w.client.End(ctx, w.topic)
		behind = err == nil && end.Entry >= 0 && end.After(w.position)
	}
}

type watchedLog struct {
	*watched
	log *broker.Log
}

func (w watchedLog) AckThrough(ctx context.Context, p record.Position) error {
	return w.log.AckThrough(ctx, p)
}
