package broker

import (
	"bytes"
	"crypto/rand"
	"net/http"
	"testing"

	"github.com/apache/pulsar-client-go/pulsar"
)

func TestALimitIsNotTakenForALock(t *testing.T) {
	for setting, test := range map[string]struct {
		use  func(f fixture, i int) error
		cure string
	}{
		"maxProducersPerTopic": {
			func(f fixture, _ int) error { return errorOf(f.OpenAppender(f.ctx, "t")) }, "set-max-producers-per-topic",
		},
		"maxConsumersPerTopic": {
			func(f fixture, _ int) error { return errorOf(f.Follow(f.ctx, "t", Earliest)) }, "set-max-consumers-per-topic",
		},
		"maxConsumersPerSubscription": {
			func(f fixture, i int) error {
				return errorOf(f.OpenIntake(f.ctx, "t", "app", Range{First: 10 * i, Last: 10*i + 9}, 1))
			},
			"set-max-consumers-per-subscription",
		},
		"maxSubscriptionsPerTopic": {
			func(f fixture, i int) error { return errorOf(f.Lock(f.ctx, "t", []string{"a", "b"}[i])) }, "set-max-subscriptions-per-topic",
		},
		"maxTopicsPerNamespace": {
			func(f fixture, i int) error { return errorOf(f.Ensure(f.ctx, Topic{Name: []string{"a", "b"}[i]})) }, "set-max-topics-per-namespace",
		},
	} {
		t.Run(setting, func(t *testing.T) {
			f := setUp(t)
			f.server.Admin(t, http.MethodPost, "namespaces/"+f.namespace+"/"+setting, 1)
			f.check(test.use(f, 0))
			wantError(t, test.use(f, 1), ErrBlocked, setting, test.cure)
		})
	}
}

func TestAnUnknownListener(t *testing.T) {
	f := connect(t, setUp(t).server, Options{Listener: "nowhere"})
	wantError(t, errorOf(f.OpenAppender(f.ctx, "t")), ErrUnreachable, "--listener")
}

// A chunk fills a message to the byte, which leaves a bookie with its default frames no room for the headers.
func TestTheBrokerStoresAFullChunk(t *testing.T) {
	f := setUp(t)
	topic := f.ensure(Topic{Name: "t", Subscription: "app"})[0]
	payload := make([]byte, 6<<20)
	must(rand.Read(payload))
	producer := must(f.pulsar.CreateProducer(pulsar.ProducerOptions{Topic: topic, EnableChunking: true, DisableBatching: true}))
	must(producer.Send(f.ctx, &pulsar.ProducerMessage{Payload: payload}))
	reader := must(f.Follow(f.ctx, topic, Earliest))
	if got := must(reader.Next(f.ctx)).Payload; !bytes.Equal(got, payload) {
		t.Errorf("read %d bytes, which are not the %d that were sent", len(got), len(payload))
	}
}
