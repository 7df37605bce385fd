package consume

const (
	// maxPermits is enough for a few full batches, and well below the 50,000 messages that may be unacknowledged.
	maxPermits = 10_000
	// hugeBatch is half of that limit. Pulsar 3.0 may leave a consumer blocked for good once it has acknowledged
	// an entry of so many messages, so it then subscribes again.
	hugeBatch = 25_000
	// entryOverhead is about what an entry takes in a queue, beside its bytes.
	entryOverhead = 256
	// averagedEntries is the number of entries over which a meter takes its averages.
	averagedEntries = 256
)

// A meter turns room in bytes into permits, which a broker counts in messages. It goes by the size of recent entries,
// and starts from one permit, since the first may be of any size.
//
// A broker sends an entry if there is any permit left, and takes one for each of its messages, so permits can be owed.
type meter struct {
	permits int64 // those that the broker has
	seen    int64 // messages

	// Sums, in which older entries fade.
	entries, messages, bytes float64
}

func (m *meter) count(e *entry) {
	const fade = 1 - 1.0/averagedEntries
	m.permits -= e.permits()
	m.seen += e.permits()
	m.entries = m.entries*fade + 1
	m.messages = m.messages*fade + float64(e.permits())
	m.bytes = m.bytes*fade + float64(e.cost())
}

// grant returns how many more permits to give, for so much free room. A reader that is starved gets one entry,
// whatever its size.
func (m *meter) grant(room int64, starved bool) int64 {
	var want int64
	if fit := float64(room) * m.entries / max(m.bytes, 1); fit >= 1 {
		want = min(1+int64((fit-1)*m.messages/m.entries), 4*m.seen, maxPermits)
	} else if starved {
		want = 1
	}
	if want == 0 || m.permits > want/2 {
		return 0
	}
	more := want - m.permits
	m.permits = want
	return more
}
