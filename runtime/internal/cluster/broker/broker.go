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
	"net/http"
	"strings"
	"sync"
	"time"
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
	pulsar      *services
	admins      hostList[string]
	greeted     sync.Map // of the admin hosts that have proved to be Pulsar
	http        *http.Client
	credentials credentials
	url         string
	namespace   string
	queue       int64 // the bytes that a reader or producer may have under way
	log         *clientLog
	ends        sync.Map // of partition to *consume.Consumer
	stored      sync.Map // of resultsKey to *atomic.Int64: the highest number that the broker has confirmed
}

// LimitQueues sets about how many bytes each reader and producer may have under way. Call it before opening any.
func (c *Client) LimitQueues(bytes int64) { c.queue = min(bytes, maxPendingBytes) }

// Connect reaches the broker and its admin API, and fails as soon as every host of either
// has proved unreachable or has refused the credentials.
func Connect(ctx context.Context, o Options) (*Client, error) {
	s, err := o.resolve()
	if err != nil {
		return nil, err
	}
	c := &Client{
		admins: hostList[string]{all: s.adminURLs}, http: s.httpClient(), credentials: s.credentials,
		url: strings.Join(s.urls, ","), namespace: s.namespace, queue: maxPendingBytes, log: newClientLog(o.Log),
	}
	c.pulsar = &services{probeTopic: c.Qualify(probeTopic) + "-partition-0"}
	for _, url := range s.urls {
		c.pulsar.all = append(c.pulsar.all, newService(url, &s, c.log))
	}
	if err = c.pulsar.greet(ctx); err == nil && !o.AdminOptional {
		err = c.greetAdmin(ctx)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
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
