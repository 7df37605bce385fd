package webhook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"cep/runtime/internal/live"
)

// A progress says which results after the outbox's own number have been delivered: all up to read, but for those of
// the lanes, each from its first on. A lane's key is that of its first result, so no key is stored.
//
// The note has the firsts and then read, in order, each as its distance from the number before.
type progress struct {
	firsts []uint64
	read   uint64
	keys   map[string]bool // of the firsts that have been met
}

func parseProgress(seq uint64, note string) (progress, error) {
	p := progress{read: seq, keys: map[string]bool{}}
	for word := range strings.FieldsSeq(note) {
		distance, err := strconv.ParseUint(word, 10, 64)
		if err != nil {
			return p, errors.New("its stored progress is damaged")
		}
		p.read += distance
		p.firsts = append(p.firsts, p.read)
	}
	p.firsts = p.firsts[:max(0, len(p.firsts)-1)]
	return p, nil
}

func (p *progress) spell() (seq uint64, note string) {
	if len(p.firsts) == 0 {
		return p.read, ""
	}
	slices.Sort(p.firsts)
	seq = p.firsts[0] - 1
	var text []byte
	last := seq
	for _, n := range append(p.firsts, p.read) {
		text, last = fmt.Appendf(text, "%d ", n-last), n
	}
	return seq, string(text)
}

// hasDelivered must be asked about the results in order.
func (p *progress) hasDelivered(r live.Result) bool {
	if _, isFirst := slices.BinarySearch(p.firsts, r.Seq); isFirst {
		p.keys[r.Key] = true
	}
	return r.Seq <= p.read && !p.keys[r.Key]
}

// account stores the progress and reports the problem, now and then while anything goes on.
func (d *delivery) account(ctx context.Context) error {
	for {
		isBusy, problem := d.problem()
		d.from.Report(problem)
		if !isBusy {
			select {
			case <-d.changed:
			case <-ctx.Done():
			}
		}
		if !live.Sleep(ctx, d.timing.store) {
			return ctx.Err()
		}
		if err := d.store(); err != nil {
			return err
		}
	}
}

func (d *delivery) store() error {
	seq, note := d.progress().spell()
	if lastSeq, lastNote := d.from.Progress(); seq == lastSeq && note == lastNote {
		return nil
	}
	return d.from.Done(seq, note)
}

func (d *delivery) progress() *progress {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.read < d.earlier.read {
		// A lane that has ended may have more to come in what was read before, and only the earlier progress says so.
		return &progress{firsts: slices.Clone(d.earlier.firsts), read: d.earlier.read}
	}
	now := &progress{read: d.read}
	for _, l := range d.lanes {
		now.firsts = append(now.firsts, l.first())
	}
	return now
}

// problem is that of the lane which has waited longest.
func (d *delivery) problem() (isBusy bool, problem error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	cause, oldest := "", d.read+1
	for _, l := range d.lanes {
		own := l.failure
		if own == "" && !l.began.IsZero() && time.Since(l.began) > 5*d.timing.slow {
			own = "it is slow to answer"
		}
		if own != "" && l.first() < oldest {
			cause, oldest = own, l.first()
		}
	}
	switch {
	case cause != "":
		problem = fmt.Errorf("%s; the results are kept, and are posted again", cause)
	case d.refusal != "":
		problem = fmt.Errorf("%s, so a result has gone to the rejected", d.refusal)
	}
	return len(d.lanes) > 0, problem
}
