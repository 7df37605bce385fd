// Package broker is the one place that speaks to Apache Pulsar, over its binary
// protocol and its admin API.
//
// Pulsar's client reconnects in silence, which would let a node carry on after
// another has taken its place. Everything opened here is fail-stop instead: an
// [Intake], [Log], [Lock], [Follower], [Producer] or [Results] ends for good at its first
// disconnect or failed write. From then on Done is closed and every call returns
// the cause; the owner closes it and opens another. The [Client] itself outlives
// any outage.
//
// Only calls that wait for a message may wait without limit. All others give up
// after a timeout, whatever their context.
//
// A topic is named by "name" in the client's namespace, "tenant/namespace/name"
// or "persistent://tenant/namespace/name". Readers and producers work on one
// partition, as named by [Client.Ensure] or [Client.Partitions]; a topic without
// partitions is its own only partition.
package broker

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/apache/pulsar-client-go/pulsar"
	"github.com/apache/pulsar-client-go/pulsar/log"
)

const (
	// requestTimeout bounds one exchange with the broker. It is well above the
	// five seconds that a broker takes to give up on a lock's frozen holder.
	requestTimeout = 30 * time.Second

	// keepAlive is how often a connection is pinged. A silent one is dropped after
	// two or three of these.
	keepAlive = 10 * time.Second
)

// A Client is a connection to one Pulsar cluster. It is safe for concurrent use.
type Client struct {
	pulsar        pulsar.Client
	http          *http.Client
	authorization func() (string, error)
	url           string
	adminURL      string
	namespace     string
	queue         int64 // the bytes that a reader or producer may have under way
	log           *clientLog
	ends          sync.Map // of partition to pulsar.Reader
	stored        sync.Map // of resultsKey to *atomic.Int64: the highest number that the broker has confirmed
}

// LimitQueues sets about how many bytes each reader and producer may have under way. Call it before opening any.
func (c *Client) LimitQueues(bytes int64) { c.queue = min(bytes, maxPendingBytes) }

// Connect reaches the broker and its admin API, and fails at once if either
// cannot be reached or refuses the credentials.
func Connect(ctx context.Context, o Options) (*Client, error) {
	s, err := o.resolve()
	if err != nil {
		return nil, err
	}
	watch := newClientLog(o.Log)
	client, err := pulsar.NewClient(pulsar.ClientOptions{
		URL:                s.url,
		Authentication:     s.authentication,
		TLSConfig:          s.tls,
		ConnectionTimeout:  dialTimeout,
		OperationTimeout:   requestTimeout,
		KeepAliveInterval:  keepAlive,
		MemoryLimitBytes:   -1, // Each Producer has its own bound, so a blocked one starves no other.
		Logger:             log.NewLoggerWithSlog(watch.logger()),
		MetricsCardinality: pulsar.MetricsCardinalityNone,
		Description:        "cep",
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrOptions, err)
	}
	c := &Client{
		pulsar: client, http: s.httpClient(), authorization: s.authorization,
		url: s.url, adminURL: s.adminURL, namespace: s.namespace, queue: maxPendingBytes, log: watch,
	}
	if err := c.greet(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// greet makes one harmless request of each of the broker's two ports.
func (c *Client) greet(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		select {
		case reason := <-c.log.refusals:
			stop(c.connectionError(reason))
		case <-ctx.Done():
		}
	}()
	// Any answer will do, even a denial: it shows that the handshake succeeded.
	err := await(ctx, func() error {
		_, _ = c.pulsar.TopicPartitions(c.Qualify(probeTopic) + "-partition-0")
		return nil
	})
	if err != nil {
		return err
	}
	return c.greetAdmin(ctx)
}

// probeTopic is asked about but never created.
const probeTopic = "cep-probe"

// Close releases everything that is still open, without waiting for writes.
func (c *Client) Close() {
	finish(c.pulsar.Close)
	c.http.CloseIdleConnections()
}

// Qualify returns a topic's full name.
func (c *Client) Qualify(topic string) string {
	switch {
	case strings.Contains(topic, "://"):
		return topic
	case strings.Contains(topic, "/"):
		return persistent + topic
	default:
		return persistent + c.namespace + "/" + topic
	}
}

const persistent = "persistent://"
