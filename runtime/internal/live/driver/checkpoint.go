package driver

import (
	"cmp"
	"fmt"

	"cep/compiler"
	"cep/compiler/network"
	"cep/internal/wire"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/statefile"
	"cep/runtime/internal/live"
	"cep/stdlib"
)

// A checkpoint is a list of records, each a byte for its kind and then what package wire writes:
//
//	program   first, and only in a full one: its version, the digest of its plan, and the .cepx file
//	sessions  one of the engine's records, whole or of what has changed
//	progress  once: see encodeProgress
//	events    some of those that wait, as a state file has them. All are written each time
const (
	programRecord = iota
	sessionsRecord
	progressRecord
	eventsRecord
)

// eventsSize is the size at which a record of events is closed.
const eventsSize = 64 << 10

// Checkpoint writes the driver's state, or what has changed in it since the last checkpoint, as records that write may keep.
func (d *Driver) Checkpoint(full bool, write func(record []byte) error) error {
	put := func(kind byte, contents []byte) error { return write(append([]byte{kind}, contents...)) }
	var w wire.Writer
	if full {
		w.Uint(uint64(d.Version))
		w.Text(engine.PlanDigest(d.Program.Net))
		w.Bytes(network.Encode(d.Program.Net.Program))
		if err := put(programRecord, w.Buf); err != nil {
			return err
		}
	}
	err := d.engine.Each(func(shard *engine.Shard) error {
		return shard.Checkpoint(full, func(record []byte) error { return put(sessionsRecord, record) })
	})
	if err := cmp.Or(err, put(progressRecord, d.encodeProgress())); err != nil {
		return err
	}
	w.Buf = w.Buf[:0]
	err = d.eachEvent(func(e statefile.Event) (err error) {
		e.Write(&w)
		if len(w.Buf) >= eventsSize {
			err, w.Buf = put(eventsRecord, w.Buf), w.Buf[:0]
		}
		return err
	})
	if err != nil || len(w.Buf) == 0 {
		return err
	}
	return put(eventsRecord, w.Buf)
}

// Recover returns the driver that wrote some records: those of a full checkpoint, and then those of the later ones.
func Recover(records func(visit func(record []byte) error) error, o Options) (d *Driver, err error) {
	err = records(func(record []byte) (err error) {
		switch {
		case d == nil:
			d, err = recoverProgram(record, o)
			return err
		case len(record) == 0:
			return wire.ErrDamaged
		}
		return d.recover(record[0], record[1:])
	})
	if d == nil {
		return nil, cmp.Or(err, wire.ErrDamaged)
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// ProgramIn returns the program of a full checkpoint and its version, given the first record.
func ProgramIn(record []byte) (program *engine.Program, version int, err error) {
	if len(record) == 0 || record[0] != programRecord {
		return nil, 0, wire.ErrDamaged
	}
	r := wire.NewReader(record[1:])
	version, digest, file := int(r.Uint()), r.Text(), r.Bytes()
	net, err := compiler.Load(file)
	if err := cmp.Or(r.Err(), err); err != nil {
		return nil, 0, err
	}
	if engine.PlanDigest(net) != digest {
		return nil, 0, fmt.Errorf("the state cannot be read: %w", engine.ErrOtherPlan)
	}
	program, err = engine.Load(net, stdlib.Standard())
	return program, version, err
}

func recoverProgram(record []byte, o Options) (*Driver, error) {
	program, version, err := ProgramIn(record)
	if err != nil {
		return nil, err
	}
	d, err := New(program, o)
	if err == nil {
		d.Version = version
	}
	return d, err
}

func (d *Driver) recover(kind byte, contents []byte) error {
	switch kind {
	case sessionsRecord:
		return d.engine.Adopt(contents)
	case progressRecord:
		return cmp.Or(d.readProgress(contents), d.dropEvents())
	case eventsRecord:
		router := d.Program.NewRouter()
		for r := wire.NewReader(contents); r.More(); {
			e := statefile.ReadEvent(r, d.Program)
			if r.Err() != nil {
				return r.Err()
			}
			if err := d.restoreEvent(router, e); err != nil {
				return err
			}
		}
		return d.holdSpare()
	}
	return wire.ErrDamaged
}

// numbers lists those of the progress, in the order in which they are stored.
func (p *progress) numbers() []*int64 {
	c := &p.counts
	return []*int64{
		&p.at, &p.first, &p.last, &p.inputs.Newest, &p.inputs.Heard,
		&c.Rows, &c.Others, &c.Malformed, &c.Late, &c.Repeats, &c.Lenient, &c.Results, &c.Faults,
		&c.Engine.MissingKeys, &c.Engine.DivisionsByZero, &c.Engine.CutShort, &c.Ahead,
	}
}

func (s *source) numbers() []*int64 { return []*int64{&s.Newest, &s.Pulse.Heard, &s.Pulse.Since} }
func (in *input) numbers() []*int64 { return []*int64{&in.Newest, &in.Marked, &in.Quiet} }

// encodeProgress writes the clock, the count of pieces, the numbers, the settings, the firings of each rule, and each source with its parts.
func (d *Driver) encodeProgress() []byte {
	p, w := d.progress, new(wire.Writer)
	p.counts = d.Counts()
	writeMark(w, p.clock)
	w.Uint(p.pieces)
	writeNumbers(w, p.numbers())
	p.settings.write(w)
	w.Len(len(d.Program.Net.Rules))
	for rule, usage := range d.Usage() {
		w.Text(d.Program.Net.Rules[rule].Name)
		w.Int(usage.Firings)
	}
	w.Len(len(p.sources))
	for _, s := range p.sources {
		s.id.write(w)
		writeNumbers(w, s.numbers())
		w.Bool(s.Pulse.Steady)
		w.Len(len(s.parts))
		for _, part := range s.sortedParts() {
			w.Int(int64(part))
			s.parts[part].write(w)
		}
	}
	return w.Buf
}

func (d *Driver) readProgress(contents []byte) error {
	r := wire.NewReader(contents)
	d.progress = progress{clock: readMark(r), pieces: r.Uint()}
	readNumbers(r, d.numbers())
	d.settings, d.firings = readSettings(r), map[string]int64{}
	for range r.Len() {
		rule := r.Text()
		d.firings[rule] = r.Int()
	}
	for range r.Len() {
		s := d.ensure(readSourceID(r))
		readNumbers(r, s.numbers())
		s.Pulse.Steady = r.Bool()
		for range r.Len() {
			d.addPart(s, int(r.Int()), readInput(r))
		}
		d.describe(s)
	}
	return r.Err()
}

func (in *input) write(w *wire.Writer) {
	w.Text(in.name)
	w.Text(in.place)
	w.Uint(uint64(in.Number))
	w.Len(int(in.State))
	w.Bool(in.WasCaughtUp)
	writeNumbers(w, in.numbers())
}

func readInput(r *wire.Reader) *input {
	in := &input{name: r.Text(), place: r.Text()}
	in.Number, in.State, in.WasCaughtUp = uint16(r.Uint()), live.State(r.Index(int(live.Gone))), r.Bool()
	readNumbers(r, in.numbers())
	return in
}

func writeNumbers(w *wire.Writer, numbers []*int64) {
	for _, n := range numbers {
		w.Int(*n)
	}
}

func readNumbers(r *wire.Reader, numbers []*int64) {
	for _, n := range numbers {
		*n = r.Int()
	}
}
