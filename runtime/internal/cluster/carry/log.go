package carry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/klauspost/compress/s2"

	"cep/runtime/internal/cluster/broker"
)

// A message of a log is a byte for the format's version, a byte for its kind, and a piece of a compressed record.
const (
	format = 1

	claim     = 0 // has no piece. A sender writes it first, and reads up to it. A record that it interrupts is none
	piece     = 1
	lastPiece = 2

	pieceBytes = 512 << 10
)

const (
	// slackBytes is how far a log may grow beyond twice its last whole record before the next, to which it is trimmed.
	slackBytes = 4 << 20
	// readPatience is how long the next message of a log may take.
	readPatience = 30 * time.Second
)

// A sourceLog is a source's topic, while this process holds it. It serves one goroutine at a time.
type sourceLog struct {
	client *broker.Client
	topic  broker.Topic
	lock   *broker.Lock
	fence  *broker.Producer

	allowance int  // how much may still be written before a whole record; at first none
	isInDoubt bool // its last record has rows that are sent
}

// lockLog fails while another sender has the source.
func lockLog(ctx context.Context, client *broker.Client, r *route) (l *sourceLog, err error) {
	l = &sourceLog{client: client, topic: r.logTopic}
	if l.lock, err = client.Lock(ctx, l.topic.Name, l.topic.Subscription); err == nil {
		if l.fence, err = client.OpenFence(ctx, l.topic.Name); err != nil {
			l.lock.Close()
		}
	}
	if errors.Is(err, broker.ErrBusy) {
		return nil, fmt.Errorf("another `cep send --follow` carries %s into %s; waiting to take over from it. "+
			"If it has other rows than those of %s, name them all to one command, or give this one a --sender of its own", r.Name, r.input, r.title)
	}
	return l, err
}

func (l *sourceLog) close() {
	l.fence.Close()
	l.lock.Close()
}

func (l *sourceLog) wantsWhole() bool  { return l.allowance <= 0 }
func (l *sourceLog) wantsRecord() bool { return l.isInDoubt || l.wantsWhole() }

// read applies all records to a history.
func (l *sourceLog) read(ctx context.Context, h *history) error {
	end, err := l.fence.Append(ctx, []byte{format, claim})
	if err != nil {
		return err
	}
	cursor, err := l.client.Cursor(ctx, l.topic.Name, l.topic.Subscription)
	if err != nil {
		return err
	}
	follower, err := l.client.Follow(ctx, l.topic.Name, cursor.Acked)
	if err != nil {
		return err
	}
	defer follower.Close()
	reader := logReader{history: h}
	for at := cursor.Acked; end.After(at); {
		brief, cancel := context.WithTimeoutCause(ctx, readPatience, fmt.Errorf("%s has delivered nothing for %v", l.topic.Name, readPatience))
		m, err := follower.Next(brief)
		cancel()
		if err != nil {
			return err
		}
		at = m.Position
		if !reader.take(m.Payload, m.PublishTime) {
			break
		}
	}
	if problem := reader.problem(); problem != "" {
		return refusal{fmt.Errorf("the topic %s, which has the place of %s, %s", l.client.Qualify(l.topic.Name), h.source.title, problem)}
	}
	return nil
}

// A logReader puts records together.
type logReader struct {
	history    *history
	packed     []byte
	hasRecords bool
	isDamaged  bool
	later      byte // a format that this release does not know
}

// take reports whether there is any point in going on.
func (r *logReader) take(message []byte, published time.Time) bool {
	switch {
	case len(message) < 2 || message[0] < format || message[0] == format && message[1] > lastPiece:
		r.isDamaged = true
	case message[0] > format:
		r.later = message[0]
	case message[1] == claim:
		r.packed = nil
	case message[1] == piece:
		r.packed = append(r.packed, message[2:]...)
	default:
		data, err := s2.Decode(nil, append(r.packed, message[2:]...))
		if err == nil {
			err = r.history.apply(data)
		}
		r.packed, r.hasRecords, r.isDamaged, r.history.written = nil, true, err != nil, published
	}
	return !r.isDamaged && r.later == 0
}

func (r *logReader) problem() string {
	switch {
	case r.later != 0:
		return fmt.Sprintf("has format %d, and this release reads format %d: use a later release", r.later, format)
	case r.isDamaged || r.hasRecords && !r.history.isKnown:
		return "is damaged: delete it, and say with --from where to go on"
	}
	return ""
}

// messagesOf returns a record as it is stored.
func messagesOf(r *record) (messages [][]byte) {
	for data := range slices.Chunk(s2.Encode(nil, r.encode()), pieceBytes) {
		messages = append(messages, append([]byte{format, piece}, data...))
	}
	messages[len(messages)-1][1] = lastPiece
	return messages
}

// write returns once a record is stored.
func (l *sourceLog) write(ctx context.Context, r *record) error {
	var first *broker.Receipt
	size := 0
	for _, message := range messagesOf(r) {
		receipt, err := l.fence.Send(ctx, broker.Outgoing{Payload: message})
		if err != nil {
			return err
		}
		size += len(message)
		if first == nil {
			first = receipt
		}
	}
	if err := l.fence.Flush(ctx); err != nil {
		return err
	}
	l.isInDoubt = len(r.sent) > 0
	if !r.isWhole {
		l.allowance -= size
		return nil
	}
	l.allowance = size + slackBytes
	start, err := first.Wait(ctx)
	if err != nil {
		return err
	}
	return l.lock.AckThrough(ctx, start.Before())
}
