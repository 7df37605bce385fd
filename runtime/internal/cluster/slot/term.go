package slot

import (
	"slices"

	"cep/runtime/internal/cluster/record"
)

// During a deploy a message is read for several versions, and each makes an event or a rejection of it.
// Exactly one of those must count. The tick that covers the message decides, so all slots decide alike:
// it is for the version in whose time it falls, as far as that tick has fixed the switches.
//
// An announced version has no time yet, so what is covered meanwhile is the old one's. The clock puts the switch after
// all of that, but for events that are far ahead. Those are stranded when the old version ends, and become dead letters.

// A term is the time in which a version's items of one topic count.
type term struct {
	from, until int64
	end         int64 // of the version; a topic that later ones do not read is rejected from then on
}

// placeOf returns the place of a version in a tick's list, or -1 if it has ended or was replaced.
func placeOf(tick *record.Tick, version int) int {
	return slices.IndexFunc(tick.Versions, func(v record.Version) bool { return v.Number == version })
}

// scheduled returns the last version whose time a tick has fixed, or 0.
func scheduled(tick *record.Tick) (version int) {
	for _, v := range tick.Versions {
		if v.From != record.Never {
			version = v.Number
		}
	}
	return version
}

func termOf(tick *record.Tick, version int, topic string, programs record.Programs) (term, error) {
	t, place := term{from: record.LongAgo, until: record.Never, end: record.Never}, placeOf(tick, version)
	switch {
	case version == 0: // no version can read these messages
		return term{from: record.LongAgo, until: record.Never, end: record.LongAgo}, nil
	case place < 0:
		return term{from: record.Never, end: record.LongAgo}, nil
	case place+1 < len(tick.Versions):
		t.until, t.end = tick.Versions[place+1].From, tick.Versions[place+1].From
	}
	// It also answers for the time just before its own in which no version reads the topic.
	for ; place > 0; place-- {
		before, err := programs.Load(tick.Versions[place-1].Number)
		if err != nil {
			return t, err
		}
		if record.Reads(before, topic) {
			t.from = tick.Versions[place].From
			break
		}
	}
	return t, nil
}

// owns reports whether a newly covered item counts, and marks it if so.
func (t *term) owns(item *record.Item) bool {
	if item.Flags&record.Owned != 0 {
		return true
	}
	time := item.TakeFirstTime()
	item.Flags |= record.Owned
	if item.Flags&record.Rejected != 0 && record.Reason(item.Type) == record.Deployed {
		return time >= t.end
	}
	return t.from <= time && time < t.until
}
