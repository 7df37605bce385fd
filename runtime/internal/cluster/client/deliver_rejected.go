package client

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"cep/internal/codec"
	"cep/runtime/internal/live"
)

// rejectedName is the file in the state folder for results that a destination will never take.
// A server has a route that shows its journal's, and a tail has none.
const rejectedName = "rejected.jsonl"

// keepingRejected is a destination whose rejected results go to a file.
type keepingRejected struct {
	live.Destination
	name, path string
	log        *slog.Logger
}

func (k keepingRejected) Deliver(ctx context.Context, from live.Outbox) error {
	return k.Destination.Deliver(ctx, rejectingOutbox{from, k})
}

type rejectingOutbox struct {
	live.Outbox
	to keepingRejected
}

func (o rejectingOutbox) Reject(r live.Result, cause string) error {
	rejection := codec.Rejection{
		Rejected: time.Now().UTC().Truncate(time.Millisecond), Reason: "undeliverable", Cause: o.to.name + ": " + cause,
		Key: r.Key, Payload: bytes.TrimSuffix(r.Line, []byte("\n")),
	}
	file, err := os.OpenFile(o.to.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	o.to.log.Warn("a result cannot be delivered", "to", o.to.name, "cause", cause, "kept_in", o.to.path)
	_, err = file.Write(rejection.AppendLine(nil))
	return errors.Join(err, file.Sync(), file.Close())
}
