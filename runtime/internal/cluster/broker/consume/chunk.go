package consume

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"cep/runtime/internal/cluster/record"
)

// A producer may cut a large message into chunks, each an entry, with others' entries between them. The message
// belongs to its last chunk, and the rest hold nothing. All readers must agree on that wherever they start,
// so one that meets a last chunk without the others goes back for them.

const (
	// maxChunked bounds a message in chunks, at the size of the longest row. A consumer keeps no more of all
	// unfinished ones together.
	maxChunked = 16 << 20
	// chunkPatience is how long a consumer waits, with nothing else to do, for a message's next chunk.
	chunkPatience = 20 * time.Second
	// clockSkew is how much earlier than a message's publish time the search for its chunks starts.
	clockSkew = 10 * time.Second
)

// chunks are those of a consumer's unfinished messages.
type chunks struct {
	messages map[string]*unfinished
	bytes    int
	waited   time.Duration // in all, while there were any
}

type unfinished struct {
	parts     map[int32][]byte
	positions []record.Position
	producer  string
	since     time.Duration // the value of waited at its latest chunk
}

// add keeps a chunk, and its bytes if there is room.
func (cs *chunks) add(e *entry) *unfinished {
	u := cs.messages[e.uuid]
	if u == nil {
		if cs.messages == nil {
			cs.messages = map[string]*unfinished{}
		}
		u = &unfinished{parts: map[int32][]byte{}, producer: e.shared.Producer}
		cs.messages[e.uuid] = u
	}
	u.since = cs.waited
	if !slices.Contains(u.positions, e.position) {
		u.positions = append(u.positions, e.position)
	}
	if _, again := u.parts[e.chunk]; !again && !e.corrupt && cs.bytes+len(e.body) <= maxChunked {
		u.parts[e.chunk] = e.body
		cs.bytes += len(e.body)
	}
	return u
}

func (cs *chunks) remove(uuid string) {
	for _, part := range cs.messages[uuid].parts {
		cs.bytes -= len(part)
	}
	delete(cs.messages, uuid)
}

// join takes a chunk. If that is the last, it makes the entry stand for the whole message, and returns true.
func (c *Consumer) join(e *entry) (whole bool, err error) {
	u := c.chunks.add(e)
	if e.chunk != e.chunks-1 {
		return false, nil
	}
	c.chunks.remove(e.uuid)
	e.shared.Chunks = slices.DeleteFunc(u.positions, func(p record.Position) bool { return p == e.position })
	if e.chunkedSize > maxChunked {
		e.fault = fmt.Sprintf("its chunks have %d bytes, and the limit is %d", e.chunkedSize, maxChunked)
		return true, nil
	}
	if len(u.parts) < int(e.chunks) {
		u, err = c.fetchChunks(e)
	}
	var parts [][]byte
	for i := range e.chunks {
		part, ok := u.parts[i]
		if !ok {
			e.fault = fmt.Sprintf("it is the last of %d chunks, and chunk %d is corrupt or no longer stored", e.chunks, i+1)
			return true, err
		}
		parts = append(parts, part)
	}
	e.body = bytes.Join(parts, nil)
	return true, err
}

// fetchChunks reads the topic from just before a message was published, through its last chunk.
func (c *Consumer) fetchChunks(last *entry) (*unfinished, error) {
	var found chunks
	u := found.add(last)
	back, err := c.client.Subscribe(c.alive, Subscription{
		Topic: c.subscription.Topic, Name: "cep-chunks", After: record.Origin, Room: c.subscription.Room, SharedRoom: c.subscription.SharedRoom,
		secondsBack: uint64((max(time.Since(last.shared.PublishTime), 0) + clockSkew) / time.Second),
	})
	if err != nil {
		return u, err
	}
	defer back.Close()
	_, start, err := back.bounds(c.alive)
	for err == nil && last.position.After(start) && len(u.parts) < int(last.chunks) {
		var e entry
		if e, err = back.nextThrough(c.alive, last.position); err == nil && e.uuid == last.uuid {
			found.add(&e)
		}
	}
	return u, err
}

// waitForChunks waits for an entry, and gives up on the messages whose next chunk is overdue.
func (c *Consumer) waitForChunks(ctx context.Context) error {
	if len(c.chunks.messages) == 0 {
		_, err := c.wait(ctx, nil)
		return err
	}
	began := time.Now()
	_, err := c.wait(ctx, time.After(lookAgain))
	c.chunks.waited += time.Since(began)
	for uuid, u := range c.chunks.messages {
		if c.chunks.waited-u.since >= chunkPatience {
			c.chunks.remove(uuid)
			c.abandon(u)
		}
	}
	return err
}

// abandon acknowledges chunks that would otherwise keep the partition from being trimmed.
func (c *Consumer) abandon(u *unfinished) {
	if c.subscription.Range == nil {
		return
	}
	c.client.options.Log.Warn("passed over the first chunks of a message, since the rest has not come; its producer may have stopped",
		"topic", c.subscription.Topic, "position", u.positions[0].String(), "chunks", len(u.positions), "producer", u.producer)
	if err := c.Ack(c.alive, u.positions); err != nil {
		c.end(err)
	}
}
