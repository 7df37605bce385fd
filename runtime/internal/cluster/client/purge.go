package client

import (
	"context"
	"fmt"
	"slices"
	"time"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/task"
)

// What has been erased from the state is still in old frames and checkpoints. A purge has the broker delete all of those:
//
//  1. A tick with no key among its orders, since commits repeat their tick.
//  2. The ledger of each topic is closed. Nothing that is written from here on has what was erased.
//  3. A barrier in each slot's log, so that the slot reads on into the new ledger, past any frames that nobody reported.
//  4. A full checkpoint of each slot, after which owners acknowledge all that is in the closed ledgers.
//  5. The broker deletes them.

const (
	// purgePatience is above the four minutes for which deduplication holds a ledger, where it cannot be turned off.
	purgePatience = 5 * time.Minute
	purgeRetry    = 250 * time.Millisecond
)

// A closedLedger is the last of a topic that is to be deleted.
type closedLedger struct {
	topic  string
	ledger int64
}

func (w *clockWatch) purge(ctx context.Context, app *application.Application) error {
	if err := w.carryOut(ctx, record.Order{Kind: record.Save}); err != nil {
		return err
	}
	slots, err := w.slotsInUse(ctx, app)
	if err != nil {
		return err
	}
	topics := w.name.OfSeats(slots)
	closed := make([]closedLedger, len(topics))
	err = application.EachAtOnce(ctx, len(topics), func(ctx context.Context, i int) (err error) {
		closed[i].topic = topics[i].Name
		closed[i].ledger, err = w.client.CloseLedger(ctx, topics[i].Name)
		return err
	})
	if err != nil {
		return err
	}
	if err := w.writeBarrier(ctx, slots); err != nil {
		return err
	}
	if err := w.carryOut(ctx, record.Order{Kind: record.Renew}); err != nil {
		return err
	}
	return w.awaitDeletion(ctx, closed)
}

// slotsInUse returns the slots that run ticks, and tells of any others.
func (w *clockWatch) slotsInUse(ctx context.Context, app *application.Application) ([]record.SlotID, error) {
	tick := w.state.Step.Tick
	tick.Versions = slices.DeleteFunc(slices.Clone(tick.Versions), func(v record.Version) bool { return v.From == record.Never })
	programs, err := app.Programs(ctx).Of(&tick)
	slots := record.SlotsOf(app.Slots, programs...)
	for _, zone := range app.Zones() {
		if err == nil && !slices.Contains(slots, record.SlotID{Zone: zone}) {
			fmt.Fprintf(w.notes, "cep: zone %q does not run, so its topics keep what they have; only `cep remove` deletes those\n", zone)
		}
	}
	return slots, err
}

func (w *clockWatch) writeBarrier(ctx context.Context, slots []record.SlotID) error {
	ends := make(record.Logs, len(slots))
	err := application.EachAtOnce(ctx, len(slots), func(ctx context.Context, i int) (err error) {
		ends[i].Slot = slots[i]
		ends[i].Position, err = w.append(ctx, w.name.Slot(slots[i]).Log, &record.Barrier{})
		return err
	})
	if err == nil {
		_, err = w.append(ctx, w.name.Clock().Log, &record.Barrier{Logs: ends})
	}
	return err
}

func (w *clockWatch) awaitDeletion(ctx context.Context, left []closedLedger) error {
	for start := time.Now(); ; task.Sleep(ctx, task.System, purgeRetry) {
		err := application.EachAtOnce(ctx, len(left), func(ctx context.Context, i int) error {
			gone, err := w.client.DeleteLedgers(ctx, left[i].topic, left[i].ledger)
			if gone && err == nil {
				left[i].topic = ""
			}
			return err
		})
		if err != nil && (ctx.Err() != nil || !isOutage(err) || time.Since(start) > purgePatience) {
			return err
		}
		if left = slices.DeleteFunc(left, func(c closedLedger) bool { return c.topic == "" }); len(left) == 0 {
			return nil
		}
		held := w.client.Qualify(left[0].topic)
		if time.Since(start) > purgePatience {
			return fmt.Errorf("the broker still keeps ledger %d of %s: remove any retention there, and any subscription but %q",
				left[0].ledger, held, application.Owner)
		}
		w.note("waiting for the broker to delete old ledgers, such as those of %s", held)
	}
}
