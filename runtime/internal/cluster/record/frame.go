package record

import (
	"encoding/binary"
	"slices"
	"time"

	"cep/compiler/network"
	"cep/internal/wire"
	"cep/lang/value"
)

const (
	// FrameSize is the size at which a frame or a piece of derived events is closed.
	FrameSize = 512 << 10
	// MaxItem is the most bytes that the body of an item may take. With a frame's other items,
	// it stays below the 5 MiB that a broker accepts by default.
	MaxItem = 4 << 20
	// FarAhead is how far an event must be ahead of its arrival for a deploy not to wait for it.
	FarAhead = int64(5 * time.Second)
)

// A Frame carries input from an intake to one slot.
type Frame struct{ Runs []Run }

// A Run holds items of one partition, as one version reads them. Those that all reject have version 0.
// Items is what a RunWriter wrote.
type Run struct {
	Version   int
	Partition Partition
	Items     []byte
}

func (*Frame) kind() kind { return kindFrame }

func (f *Frame) write(w *wire.Writer) {
	size := 0
	for _, run := range f.Runs {
		size += len(run.Partition.Topic) + len(run.Items) + 16
	}
	w.Buf = slices.Grow(w.Buf, size)
	writeList(w, f.Runs)
}

func (f *Frame) read(r *wire.Reader) { f.Runs = readList[Run](r) }

func (u *Run) write(w *wire.Writer) { w.Len(u.Version); u.Partition.write(w); w.Bytes(u.Items) }

func (u *Run) read(r *wire.Reader) {
	u.Version = readNumber(r)
	u.Partition.read(r)
	u.Items = r.Bytes()
}

// An Item is an event, or a message that was rejected.
//
// It is stored as its flags, its ledger, entry and time as differences from those of the item before,
// its index, its type and its body. The body is the fields, if Needed, and then the note, if Noted.
type Item struct {
	Position Position
	Time     int64
	Index    uint32 // within its batch
	Type     int32
	Flags    Flags
	Body     []byte
}

// Flags say what an item is.
type Flags uint16

// The flags. Their values are stored.
const (
	Needed    Flags = 1 << iota // it is an event that the slot's rules or tables take
	Noted                       // it carries the message from which it came
	Reporter                    // of all the slots that get the event, this one reports it if it is late
	Shared                      // it goes to every slot of a zone, so it may be for a table, which takes it even late
	Rejected                    // it is no event: its type is a Reason, and its note says more
	ForTables                   // only tables take it, so nothing misses it if it is late
	Retimed                     // its body starts with another time, which was the first that any version found in its message
	Owned                       // only in a checkpoint: a tick has covered it, and found that it is for its version
	Ran                         // only in a checkpoint: it took effect before a restore, and is kept so that its repeats are known
	flagsEnd
)

// A RunWriter writes the items of a run.
type RunWriter struct {
	wire.Writer
	position Position
	time     int64
}

// Add appends an item.
func (w *RunWriter) Add(item *Item) {
	w.Uint(uint64(item.Flags))
	w.Int(item.Position.Ledger - w.position.Ledger)
	w.Int(item.Position.Entry - w.position.Entry)
	w.Int(item.Time - w.time)
	w.Uint(uint64(item.Index))
	w.Uint(uint64(item.Type))
	w.Bytes(item.Body)
	w.position, w.time = item.Position, item.Time
}

// Reset starts a new run in the room of the last.
func (w *RunWriter) Reset() { *w = RunWriter{Writer: wire.Writer{Buf: w.Buf[:0]}} }

// Each calls visit with each item, whose body borrows the run.
func (u *Run) Each(visit func(Item)) error {
	var item Item
	for r := wire.NewReader(u.Items); r.More(); {
		item.Flags = Flags(r.Index(int(flagsEnd)))
		item.Position.Ledger += r.Int()
		item.Position.Entry += r.Int()
		item.Time += r.Int()
		item.Index, item.Type, item.Body = uint32(readNumber(r)), int32(readNumber(r)), r.Bytes()
		if r.Err() != nil || item.Flags&Rejected != 0 && item.Type >= int32(reasons) {
			return wire.ErrDamaged
		}
		visit(item)
	}
	return nil
}

// AppendFirstTime starts the body of an item that is Retimed.
func AppendFirstTime(body []byte, time int64) []byte { return binary.AppendVarint(body, time) }

// TakeFirstTime returns the time that decides which version the item's message is for. The item is then not Retimed.
func (item *Item) TakeFirstTime() int64 {
	if item.Flags&Retimed == 0 {
		return item.Time
	}
	r := wire.NewReader(item.Body)
	time := r.Int()
	item.Flags, item.Body = item.Flags&^Retimed, r.Rest()
	return time
}

// KeptFields says, for each type, which fields an item carries: those that rules read, but for its time, which it has anyway.
func KeptFields(net *network.Network) (keep [][]bool) {
	for i, t := range net.Types {
		keep = append(keep, slices.Clone(net.Read[i]))
		if t.Time >= 0 {
			keep[i][t.Time] = false
		}
	}
	return keep
}

// AppendFields appends a count and the fields that are kept. The others are written as missing, or left off the end.
func AppendFields(body []byte, fields []value.Value, keep []bool) []byte {
	n := len(fields)
	for n > 0 && !keep[n-1] {
		n--
	}
	w := wire.Writer{Buf: body}
	w.Len(n)
	for i, field := range fields[:n] {
		if !keep[i] {
			field = value.Value{}
		}
		w.Value(field)
	}
	return w.Buf
}

// ReadFields fills fields, which are missing so far, from an item that is Needed. Their strings borrow it.
func (item *Item) ReadFields(fields []value.Value, of *value.Type) error {
	r := wire.NewReader(item.Body)
	for i := range r.Index(len(fields) + 1) {
		fields[i] = r.Typed(of.Fields[i].Type)
	}
	return r.Err()
}

// A Note is what a dead letter needs of a message. Only an item that is Rejected has a cause.
type Note struct {
	Cause   string
	Key     string
	Payload []byte
}

// A Reason is the kind of a dead letter.
type Reason uint8

// The reasons. Their numbers are stored.
const (
	Late Reason = iota
	Malformed
	Ahead    // its time is too far in the future
	TooLarge // it, or a result, does not fit in a message
	Fault    // a rule could not do something, such as add without overflow
	Deployed // a deploy left it to no version
	reasons
)

func (r Reason) String() string {
	return [...]string{"late", "malformed", "ahead", "too-large", "fault", "deploy"}[r]
}

// Append appends the note to the body of an item.
func (n *Note) Append(body []byte) []byte {
	w := wire.Writer{Buf: body}
	w.Text(n.Cause)
	w.Text(n.Key)
	w.Bytes(n.Payload)
	return w.Buf
}

// Note returns the note of an item that is Noted.
func (item *Item) Note() (Note, error) {
	r := item.afterFields()
	return Note{r.Text(), r.Text(), r.Bytes()}, r.Err()
}

// DropNote leaves an item with only its fields.
func (item *Item) DropNote() {
	if item.Flags&Noted != 0 {
		item.Flags, item.Body = item.Flags&^Noted, item.Body[:len(item.Body)-len(item.afterFields().Rest())]
	}
}

func (item *Item) afterFields() *wire.Reader {
	r := wire.NewReader(item.Body)
	if item.Flags&Needed != 0 {
		r.Values()
	}
	return r
}
