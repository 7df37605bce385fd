package broker

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/apache/pulsar-client-go/pulsar"
	"github.com/apache/pulsar-client-go/pulsar/crypto"
	"github.com/twmb/murmur3"
)

var everyKey = Range{Last: 65535}

func (f fixture) receive(in *Intake, n int) []Message {
	f.t.Helper()
	var messages []Message
	for len(messages) < n {
		var err error
		messages, err = in.Receive(f.ctx, messages)
		f.check(err)
	}
	return messages
}

// sendBatch sends one entry that holds a message for each key.
func (f fixture) sendBatch(topic string, compression pulsar.CompressionType, keys ...string) {
	f.t.Helper()
	p := must(f.produce(f.ctx, topic, pulsar.ProducerOptions{BatchingMaxPublishDelay: time.Hour, CompressionType: compression}))
	defer p.Close()
	for _, key := range keys {
		must(p.Send(f.ctx, Outgoing{Key: key, Payload: []byte(key)}))
	}
	f.check(p.producer.FlushWithCtx(f.ctx))
}

func hashOf(key string) int { return int(murmur3.StringSum32(key) & 0xffff) }

func TestIntakeGetsTheKeysOfItsRange(t *testing.T) {
	f := setUp(t)
	partition := f.ensure(Topic{Name: "in", Partitions: 2, Subscription: "app"})[1]
	ranges := []Range{{Last: 32767}, {First: 32768, Last: 65535}}
	var intakes []*Intake
	for _, r := range ranges {
		intakes = append(intakes, must(f.OpenIntake(f.ctx, partition, "app", r, 1)))
	}
	wantError(t, errorOf(f.OpenIntake(f.ctx, partition, "app", Range{First: 100, Last: 200}, 1)), ErrBusy)

	p := must(f.OpenAppender(f.ctx, partition))
	var counts [2]int
	for i := range 100 {
		key := fmt.Sprint("ключ-", i)
		counts[hashOf(key)/32768]++
		must(p.Send(f.ctx, Outgoing{Key: key, Payload: []byte("x")}))
	}
	for i, in := range intakes {
		messages := f.receive(in, counts[i])
		for _, m := range messages {
			if hashOf(m.Key)/32768 != i {
				t.Errorf("%v got %s, whose hash is %d", ranges[i], m.Key, hashOf(m.Key))
			}
		}
		f.check(in.Ack(f.ctx, acksOf(messages)))
	}
	if cursor := must(f.Cursor(f.ctx, partition, "app")); !cursor.caughtUp() {
		t.Errorf("after all acknowledgements, the cursor is %+v", cursor)
	}
}

func TestBatchGoesWholeToItsFirstKeyAndIsAcknowledgedWithItsLastMessage(t *testing.T) {
	f := setUp(t)
	f.ensure(Topic{Name: "in", Subscription: "app"})
	in := must(f.OpenIntake(f.ctx, "in", "app", Range{First: hashOf("a"), Last: hashOf("a") + 1}, 1))
	f.sendBatch("in", pulsar.NoCompression, "a", "b", "c")

	batch := f.receive(in, 3)
	for i, m := range batch {
		if m.Position != batch[0].Position || m.Index != i {
			t.Errorf("message %d is at %v, index %d", i, m.Position, m.Index)
		}
	}
	f.check(in.Ack(f.ctx, acksOf(batch[:2])))
	if cursor := must(f.Cursor(f.ctx, "in", "app")); cursor.caughtUp() {
		t.Errorf("before the end of a batch is acknowledged: %+v", cursor)
	}
	f.check(in.Ack(f.ctx, acksOf(batch[2:])))
	if got, want := must(f.Cursor(f.ctx, "in", "app")), (Cursor{Acked: batch[0].Position, Last: batch[0].Position}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func acksOf(messages []Message) []Position { return AppendAcks(nil, messages) }

func TestCompressedBatches(t *testing.T) {
	f := setUp(t)
	f.ensure(Topic{Name: "in", Subscription: "app"})
	in := must(f.OpenIntake(f.ctx, "in", "app", everyKey, 1))
	for _, compression := range []pulsar.CompressionType{pulsar.LZ4, pulsar.ZLib, pulsar.ZSTD, pulsar.SNAPPY} {
		f.sendBatch("in", compression, "first", "second")
		if batch := f.receive(in, 2); string(batch[0].Payload) != "first" || string(batch[1].Payload) != "second" {
			t.Errorf("compression %d: got %+v", compression, batch)
		}
	}
}

func TestOddMessagesDoNotHoldTheCursor(t *testing.T) {
	f := setUp(t)
	f.ensure(Topic{Name: "in", Subscription: "app"})
	key := must(x509.MarshalPKIXPublicKey(must(rsa.GenerateKey(rand.Reader, 2048)).Public()))
	keyFile := writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: key})))
	long := strings.Repeat("x", 1000)
	in := must(f.OpenIntake(f.ctx, "in", "app", everyKey, 1))
	for _, test := range []struct {
		name     string
		options  pulsar.ProducerOptions
		payload  []byte
		readable bool
	}{
		{"null", pulsar.ProducerOptions{}, nil, true},
		{"chunked", pulsar.ProducerOptions{DisableBatching: true, EnableChunking: true, ChunkMaxMessageSize: 100}, []byte(long), true},
		{"encrypted", pulsar.ProducerOptions{Encryption: &pulsar.ProducerEncryptionInfo{KeyReader: crypto.NewFileKeyReader(keyFile, ""), Keys: []string{"k"}}}, []byte(long), false},
	} {
		test.options.Topic = f.Qualify("in")
		must(must(f.pulsar.CreateProducer(test.options)).Send(f.ctx, &pulsar.ProducerMessage{Key: "k", Payload: test.payload}))
		messages := f.receive(in, 1)
		f.check(in.Ack(f.ctx, acksOf(messages)))
		readable := string(messages[0].Payload) == string(test.payload)
		if cursor := must(f.Cursor(f.ctx, "in", "app")); !cursor.caughtUp() || cursor.Acked != messages[0].Position || readable != test.readable {
			t.Errorf("a %s message at %v: readable %v, cursor %+v", test.name, messages[0].Position, readable, cursor)
		}
	}
}

func TestNextIntakeGetsWhatWasNotAcknowledged(t *testing.T) {
	f := setUp(t)
	f.ensure(Topic{Name: "in", Subscription: "app"})
	f.write("in", "a b c")
	first := must(f.OpenIntake(f.ctx, "in", "app", everyKey, 1))
	messages := f.receive(first, 3)
	f.check(first.Ack(f.ctx, acksOf([]Message{messages[0], messages[2]})))
	first.Close()
	wantError(t, first.Ack(f.ctx, acksOf(messages[1:2])), ErrClosed)
	if got := must(f.Cursor(f.ctx, "in", "app")).Acked; got != messages[0].Position {
		t.Errorf("the cursor is at %v, past the hole after %v", got, messages[0].Position)
	}
	if again := f.receive(must(f.OpenIntake(f.ctx, "in", "app", everyKey, 1)), 1)[0]; again.Position != messages[1].Position {
		t.Errorf("got %q again, want b", again.Payload)
	}
}

func TestMessageKeepsItsEnvelope(t *testing.T) {
	f := setUp(t)
	partition := f.ensure(Topic{Name: "in", Partitions: 2, Subscription: "app"})[1]
	sent := Outgoing{Key: "k", Payload: []byte("full"), Properties: map[string]string{"rule": "r"}, EventTime: time.UnixMilli(1_700_000_000_123)}
	p := must(f.OpenBatcher(f.ctx, partition))
	must(p.Send(f.ctx, sent))
	must(p.Send(f.ctx, Outgoing{Payload: []byte("old"), EventTime: time.Date(1960, 1, 1, 0, 0, 0, 0, time.UTC)}))
	f.check(p.Flush(f.ctx))

	follower := must(f.Follow(f.ctx, partition, Earliest))
	m := must(follower.Next(f.ctx))
	if m.Key != "k" || !maps.Equal(m.Properties, sent.Properties) || !m.EventTime.Equal(sent.EventTime) ||
		time.Since(m.PublishTime).Abs() > time.Hour || m.SchemaVersion != NoSchema {
		t.Errorf("sent %+v, got %+v", sent, m)
	}
	if m := must(follower.Next(f.ctx)); !m.EventTime.IsZero() {
		t.Errorf("a time before 1970 came back as %v", m.EventTime)
	}
}

func TestLogReadsFromAPositionAndIsTrimmed(t *testing.T) {
	f := setUp(t)
	f.ensure(Topic{Name: "log", Subscription: "owner"})
	at := f.write("log", "a b c d")

	log := must(f.OpenLog(f.ctx, "log", "owner", at[1]))
	wantError(t, errorOf(f.OpenLog(f.ctx, "log", "owner", Earliest)), ErrBusy)
	f.expect(log, "c d")
	f.check(log.AckThrough(f.ctx, at[2]))
	log.Close()
	f.expect(must(f.OpenLog(f.ctx, "log", "owner", Earliest)), "d")
}

func TestLockIsHeldByOneAndTrimsWhatItNeverRead(t *testing.T) {
	f := setUp(t)
	f.ensure(Topic{Name: "state", Subscription: "owner"})
	at := f.write("state", "a b c")
	other := connect(t, f.server, Options{})

	lock := must(f.Lock(f.ctx, "state", "owner"))
	wantError(t, errorOf(other.Lock(f.ctx, "state", "owner")), ErrBusy)
	f.check(lock.AckThrough(f.ctx, Earliest))
	f.check(lock.AckThrough(f.ctx, at[1]))
	cursor := must(f.Cursor(f.ctx, "state", "owner"))
	if want := (Cursor{Acked: at[1], Last: at[2]}); cursor != want {
		t.Errorf("got %+v, want %+v", cursor, want)
	}
	f.expect(must(other.Follow(f.ctx, "state", cursor.Acked)), "c")
	lock.Close()
	must(other.Lock(f.ctx, "state", "owner"))
}

func TestLockThatWasGivenUpIsReleased(t *testing.T) {
	f := setUp(t)
	f.ensure(Topic{Name: "state", Subscription: "owner"})
	cancelled, cancel := context.WithCancel(f.ctx)
	cancel()
	wantError(t, errorOf(f.Lock(cancelled, "state", "owner")), context.Canceled)
	f.write("state", "a") // The abandoned request has had time to take the lock.
	f.eventually("the lock is free", func() bool { return errorOf(f.Lock(f.ctx, "state", "owner")) == nil })
}

func TestFollowerWaitsForWhatComesLater(t *testing.T) {
	f := setUp(t)
	f.ensure(Topic{Name: "state", Subscription: "owner"})
	follower := must(f.Follow(f.ctx, "state", must(f.Cursor(f.ctx, "state", "owner")).Acked))
	brief, cancel := context.WithTimeout(f.ctx, 10*time.Millisecond)
	defer cancel()
	wantError(t, errorOf(follower.Next(brief)), context.DeadlineExceeded)
	f.write("state", "a b")
	f.expect(follower, "a b")
}

// Unloading is how a broker hands a topic to another. The client would reconnect.
func TestEverythingStopsWhenTheTopicIsUnloaded(t *testing.T) {
	f := setUp(t)
	f.ensure(Topic{Name: "t", Subscription: "lock"})
	intake := must(f.OpenIntake(f.ctx, "t", "intake", everyKey, 1))
	log := must(f.OpenLog(f.ctx, "t", "log", Earliest))
	lock := must(f.Lock(f.ctx, "t", "lock"))
	follower := must(f.Follow(f.ctx, "t", Earliest))
	fence := must(f.OpenFence(f.ctx, "t"))

	f.server.Admin(t, http.MethodPut, f.server.Topic("t")+"/unload", nil)
	wantError(t, errorOf(intake.Receive(f.ctx, nil)), ErrDisconnected)
	wantError(t, errorOf(log.Next(f.ctx)), ErrDisconnected)
	wantError(t, errorOf(follower.Next(f.ctx)), ErrDisconnected)
	f.eventually("the lock and the fence are lost", func() bool { return lock.Err() != nil && fence.Err() != nil })
	wantError(t, errorOf(fence.Append(f.ctx, []byte("zombie"))), ErrDisconnected)

	// Neither has come back in secret.
	must(f.Lock(f.ctx, "t", "lock"))
	must(f.OpenFence(f.ctx, "t")).Close()
	f.expectAll("t", "")
}
