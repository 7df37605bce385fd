package differential

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"cep/internal/codec"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/engine/store"
	"cep/runtime/internal/engine/workers"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/decode"
	"cep/runtime/internal/live/driver"
	"cep/runtime/internal/testing/generate"
)

// liveShare says for how many of the usual seeds there is one that goes through the live driver.
const liveShare = 12

func TestTheLiveDriverAgreesWithReference(t *testing.T) {
	checkLive(t, usualSeeds/liveShare, (*liveTrial).run)
}

func checkLive(t *testing.T, seeds uint64, run func(*liveTrial) (outcome, error)) {
	from, to := seedRange(t, "CEP_TEST_SEEDS", seeds)
	disk, results, late := store.New(t.TempDir()), 0, 0
	defer disk.Close()
	driven := way{"live driver", func(t *trial, random *rand.Rand) (outcome, error) {
		return run(&liveTrial{trial: t, random: random, disk: disk, now: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano()})
	}, true}
	for seed, c := range casesOf(from, to) {
		c.Rows = lateOnlyBetweenInstants(c.Rows)
		trial, err := newTrial(c, seed, "")
		if err != nil {
			continue // the other test judges that
		}
		if results += len(trial.expected.Results); slices.ContainsFunc(c.Rows, isLate) {
			late++
		}
		if failed, err := trial.check([]way{ways[0], driven}); err != nil {
			t.Fatalf("seed %d, %s: %v\nshrunk:\n%s", seed, failed.name, err, trial.shrunk(failed))
		}
	}
	if t.Logf("%d results compared; %d cases have late rows", results, late); results == 0 {
		t.Error("no rule fired")
	}
}

func isLate(row generate.Row) bool { return row.Late }

// lateOnlyBetweenInstants drops the other late rows, since an `@order` allows no step into the middle of an instant.
func lateOnlyBetweenInstants(rows []generate.Row) (kept []generate.Row) {
	instant, endOfOnTime := int64(math.MinInt64), 0
	for _, row := range rows {
		if !row.Late && row.Time == instant {
			kept = kept[:endOfOnTime]
		}
		if kept = append(kept, row); !row.Late {
			instant, endOfOnTime = row.Time, len(kept)
		}
	}
	return kept
}

// A liveTrial keeps entries and checkpoints as a server does, and now and then loses all else.
type liveTrial struct {
	*trial
	random *rand.Rand
	disk   *store.Store
	driver *driver.Driver
	now    int64
	got    outcome

	chain   [][]byte // the last full checkpoint, and those since
	entries [][]byte // since the last of those
	before  outcome  // as it was then

	applied func(entry []byte) error // if set, it is told of each once
}

// A queued row is one that a part has yet to give.
type queued struct {
	json string
	time int64
}

// partsPerChannel is how many each source has.
const partsPerChannel = 2

func (l *liveTrial) run() (o outcome, err error) {
	t, random := l.trial, l.random
	if l.driver, err = driver.New(t.program, l.options()); err != nil {
		return o, err
	}
	defer func() { l.driver.Close() }()
	lateness := t.Lateness
	if lateness < 0 {
		lateness = random.Int64N(2) * random.Int64N(1+max(0, t.Rows[len(t.Rows)-1].Time-t.Rows[0].Time))
	}
	if err := cmp.Or(l.start(lateness), l.feed(lateness), l.step(order.Mark{Time: order.Add(t.Until, 1)})); err != nil {
		return o, err
	}
	o, c := l.got, l.driver.Counts()
	o.repeats, o.missingKeys, o.divisions, o.cutShort = c.Repeats, c.Engine.MissingKeys, c.Engine.DivisionsByZero, c.Engine.CutShort
	for _, usage := range l.driver.Usage() {
		o.firings = append(o.firings, usage.Firings)
	}
	if c.Rows != int64(len(t.Rows)) || c.Faults != o.inputFaults+int64(len(o.faults)) {
		return o, fmt.Errorf("the counts are %+v", c)
	}
	return o, nil
}

func (l *liveTrial) options() driver.Options {
	threads, memory := 1+l.random.IntN(3), int64(1<<30)
	if pools[threads] == nil {
		pools[threads] = workers.New(threads, 0)
	}
	if l.random.IntN(40) == 0 {
		memory = 1 + l.random.Int64N(5000)
	}
	return driver.Options{Pool: pools[threads], Disk: l.disk, Memory: memory, Checkpoints: true, Output: l.output}
}

func (l *liveTrial) output(d *driver.Driver, _ engine.Batch, out *engine.Output) error {
	for _, r := range out.Results {
		l.got.lines += string(l.encoder.AppendLine(nil, r.ForEncoder()))
	}
	for _, f := range out.Faults {
		l.got.addFault(d.Program.PlaceOf(&f), f.Cause)
	}
	return nil
}

func pieceOf(queue int, rows []queued) driver.Piece {
	p := driver.Piece{Source: driver.SourceID{Channel: generate.Channels[queue/partsPerChannel]}}
	p.Part = queue % partsPerChannel
	for i, row := range rows {
		p.Rows = p.Rows.WithMessage(int64(i), codec.Message{Payload: []byte(row.json)})
	}
	return p
}

// start announces the parts, but only after the sources have let go of the clock: one entry takes effect together.
func (l *liveTrial) start(lateness int64) error {
	settings, parts := driver.Settings{Lateness: lateness, MaxAhead: int64(time.Hour)}, &driver.Entry{Kind: driver.Input}
	for _, channel := range generate.Channels {
		id := driver.SourceID{Channel: channel}
		settings.Sources = append(settings.Sources, id)
		parts.Pieces = append(parts.Pieces, driver.Piece{Source: id, Piece: live.Piece{Part: live.Whole, State: live.Ended}})
	}
	for queue := range len(generate.Channels) * partsPerChannel {
		parts.Pieces = append(parts.Pieces, pieceOf(queue, nil))
	}
	return cmp.Or(l.checkpoint(), l.apply(&driver.Entry{Kind: driver.Start, Settings: settings}), l.apply(parts))
}

// feed gives the rows between two late ones in any order that their lateness allows, and a late one once those have run.
func (l *liveTrial) feed(lateness int64) (err error) {
	clock := order.Mark{Time: order.Start, Turn: order.AllTurns}
	for from := 0; from < len(l.Rows) && err == nil; {
		if row := l.Rows[from]; row.Late {
			from++
			late := &driver.Entry{Kind: driver.Input, Pieces: []driver.Piece{pieceOf(row.Channel*partsPerChannel, []queued{{json: row.JSON}})}}
			err = cmp.Or(l.step(clock), l.apply(late))
			continue
		}
		to := from
		for to < len(l.Rows) && !l.Rows[to].Late {
			to++
		}
		some := *l.trial
		some.Rows, some.input = l.Rows[from:to], l.input[from:to]
		from, clock.Time = to, l.Rows[to-1].Time
		err = l.drain(l.deal(&some, lateness))
	}
	return err
}

// deal shares rows among the parts. Those of one instant and channel stay together, and so in their order.
func (l *liveTrial) deal(t *trial, lateness int64) [][]queued {
	queues, times, parts := make([][]queued, len(generate.Channels)*partsPerChannel), map[string]int64{}, map[int64]int{}
	for _, row := range t.Rows {
		times[row.JSON], parts[row.Time] = row.Time, l.random.IntN(partsPerChannel)
	}
	for _, row := range delayed(t.misordered(l.random), lateness, l.random) {
		time := times[row.JSON]
		queue := row.Channel*partsPerChannel + parts[time]
		queues[queue] = append(queues[queue], queued{row.JSON, time})
	}
	return queues
}

// drain gives the queues in entries of any size. Between those the clock may run on, short of any row that is to come.
func (l *liveTrial) drain(queues [][]queued) error {
	for {
		coming := slices.Concat(queues...)
		if len(coming) == 0 {
			return nil
		}
		limit := order.Mark{Time: slices.MinFunc(coming, func(a, b queued) int { return cmp.Compare(a.time, b.time) }).time}
		for l.random.IntN(3) > 0 {
			to, isDue := l.driver.NextStep(limit)
			if !isDue {
				break
			}
			if !l.driver.Clock().Before(to) && l.driver.Waiting() == 0 || limit.Before(to) {
				return fmt.Errorf("from %v towards %v, the next step is to %v", l.driver.Clock(), limit, to)
			}
			if err := l.step(to); err != nil {
				return err
			}
		}
		e := &driver.Entry{Kind: driver.Input}
		for range 1 + l.random.IntN(40)>>l.random.IntN(6) {
			queue := l.random.IntN(len(queues))
			n := min(l.random.IntN(5), len(queues[queue]))
			e.Pieces, queues[queue] = append(e.Pieces, pieceOf(queue, queues[queue][:n])), queues[queue][n:]
		}
		if err := l.apply(e); err != nil {
			return err
		}
	}
}

func (l *liveTrial) step(to order.Mark) error {
	return l.apply(&driver.Entry{Kind: driver.Step, To: to})
}

func (l *liveTrial) apply(e *driver.Entry) error {
	e.At = l.now
	stored := e.Append(nil)
	l.now, l.entries = e.End()+1, append(l.entries, stored)
	err := l.replay(stored)
	if err == nil && l.applied != nil {
		err = l.applied(stored)
	}
	switch chance := l.random.IntN(12); {
	case err != nil:
		return err
	case chance == 0:
		return l.crash()
	case chance < 4:
		return l.checkpoint()
	}
	return nil
}

func (l *liveTrial) replay(stored []byte) error {
	borrowed := slices.Clone(stored)
	defer clear(borrowed) // so that whatever the driver has kept without copying shows
	e, err := driver.DecodeEntry(borrowed)
	if err != nil {
		return err
	}
	receipts, err := l.driver.Apply(e)
	for _, receipt := range receipts {
		err = cmp.Or(err, receipt.Err)
		for _, p := range receipt.Problems {
			if p.Reason == decode.Fault {
				l.got.inputFaults++
			} else if !slices.ContainsFunc(l.Rows, func(row generate.Row) bool { return row.Late && row.JSON == string(p.Text) }) {
				err = errors.New(p.Cause)
			}
		}
	}
	return err
}

func (l *liveTrial) checkpoint() error {
	full := l.chain == nil || l.random.IntN(6) == 0
	if l.entries, l.before = nil, l.got; full {
		l.chain = nil
	}
	return l.driver.Checkpoint(full, func(record []byte) error {
		l.chain = append(l.chain, record)
		return nil
	})
}

func recoverFrom(records [][]byte, o driver.Options) (*driver.Driver, error) {
	return driver.Recover(func(visit func([]byte) error) (err error) {
		for _, record := range records {
			err = cmp.Or(err, visit(record))
		}
		return err
	}, o)
}

// crash wants the same results again from the checkpoints and the entries since.
func (l *liveTrial) crash() error {
	recovered, err := recoverFrom(l.chain, l.options())
	if err != nil {
		return err
	}
	l.driver.Close()
	lines, clock := l.got.lines, l.driver.Clock()
	l.driver, l.got = recovered, l.before
	for _, stored := range l.entries {
		err = cmp.Or(err, l.replay(stored))
	}
	if err == nil && (l.got.lines != lines || l.driver.Clock() != clock) {
		return errors.New("a replay gives other results, or another clock")
	}
	return err
}
