package carry

import (
	"maps"
	"slices"
	"time"

	"cep/internal/wire"
)

// A record is what one source's log is told of a batch. Package wire writes it, and each list has its length first:
//
//	whether it is whole
//	the batch: its producer and serial, the log and name of each source, and each input with its partitions
//	the places: for each, its part and text
//	the rows that were taken: for each, its part, line, turn, whether it is `$clock`, key, event time, properties and payload
//	the rows that are sent: for each, its part and its number. It is the first that waits in that part
type record struct {
	isWhole bool // it needs no earlier one, since all rows that wait count as taken
	batch
	places      map[int]string
	taken, sent []*message
}

// A batch is all that is needed to publish some rows again just as before.
type batch struct {
	producer   string
	serial     int64               // rises under one producer
	sources    map[string]string   // that have rows in it: their names, by their logs
	partitions map[string][]string // by input
}

func (r *record) encode() []byte {
	var w wire.Writer
	w.Bool(r.isWhole)
	w.Text(r.producer)
	w.Int(r.serial)
	writeTexts(&w, r.sources)
	w.Len(len(r.partitions))
	for _, input := range slices.Sorted(maps.Keys(r.partitions)) {
		w.Text(input)
		w.Len(len(r.partitions[input]))
		for _, partition := range r.partitions[input] {
			w.Text(partition)
		}
	}
	w.Len(len(r.places))
	for _, part := range slices.Sorted(maps.Keys(r.places)) {
		w.Int(int64(part))
		w.Text(r.places[part])
	}
	w.Len(len(r.taken))
	for _, m := range r.taken {
		m.encode(&w)
	}
	w.Len(len(r.sent))
	for _, m := range r.sent {
		w.Int(int64(m.part))
		w.Int(m.Number)
	}
	return w.Buf
}

func (m *message) encode(w *wire.Writer) {
	w.Int(int64(m.part))
	w.Int(m.line)
	w.Int(m.turn)
	w.Bool(m.isClock)
	w.Text(m.Key)
	w.Int(max(m.EventTime.UnixMilli(), 0))
	writeTexts(w, m.Properties)
	w.Bytes(m.Payload)
}

func writeTexts(w *wire.Writer, texts map[string]string) {
	w.Len(len(texts))
	if len(texts) == 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		w.Text(name)
		w.Text(texts[name])
	}
}

func readTexts(r *wire.Reader) (texts map[string]string) {
	for range r.Len() {
		if texts == nil {
			texts = map[string]string{}
		}
		name := r.Text()
		texts[name] = r.Text()
	}
	return texts
}

// A history is what the records of a source add up to.
type history struct {
	source  *source
	isKnown bool // a whole record has been read
	batch
	places  map[int]string
	queues  map[int][]*message // of the rows that wait, by part
	sent    []*message         // in the last batch
	written time.Time
}

// apply reads the next record. It passes over those before the first whole one.
func (h *history) apply(data []byte) error {
	r := wire.NewReader(data)
	if r.Bool() {
		*h = history{source: h.source, isKnown: true, queues: map[int][]*message{}}
	} else if !h.isKnown {
		return nil
	}
	h.batch = batch{producer: r.Text(), serial: r.Int(), sources: readTexts(r), partitions: map[string][]string{}}
	for range r.Len() {
		input := r.Text()
		for range r.Len() {
			h.partitions[input] = append(h.partitions[input], r.Text())
		}
	}
	h.places = map[int]string{}
	for range r.Len() {
		part := int(r.Int())
		h.places[part] = r.Text()
	}
	for range r.Len() {
		m := &message{source: h.source, part: int(r.Int()), line: r.Int(), turn: r.Int(), isClock: r.Bool()}
		m.Key, m.EventTime, m.Properties, m.Payload = r.Text(), time.UnixMilli(r.Int()), readTexts(r), r.Bytes()
		h.queues[m.part] = append(h.queues[m.part], m)
	}
	return h.readSent(r)
}

func (h *history) readSent(r *wire.Reader) error {
	h.sent = nil
	for range r.Len() {
		part := int(r.Int())
		queue := h.queues[part]
		if len(queue) == 0 || len(h.partitions[h.source.input]) == 0 {
			return wire.ErrDamaged
		}
		queue[0].Number = r.Int()
		h.sent, h.queues[part] = append(h.sent, queue[0]), queue[1:]
	}
	return r.Err()
}
