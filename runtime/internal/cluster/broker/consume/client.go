// Package consume reads Pulsar topics over the binary protocol, which PulsarApi.proto defines.
//
// Apache's Go client does all of cep's writing and locking. It is not used to read what others have written, because
// (as of 0.21) it bounds its queues in messages only, and one odd entry can stop it or be lost in it:
//
//	a batch that is cut short      it panics
//	a corrupt or encrypted batch   it returns one permit of many, and so starves; the corrupt one is dropped unseen
//	a chunk without the others     it neither delivers nor acknowledges it
//	chunks that name no size       it delivers the last one alone
//	a compacted batch              it delivers the removed messages, as empty ones
//
// Here an entry waits as it came, within a bound in bytes (flow.go), and is unpacked when it is asked for (entry.go,
// chunk.go). One that cannot be unpacked is a message that says why. Nothing reconnects.
package consume

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"sync"
	"sync/atomic"
	"time"
)

// maxRedirects bounds the brokers that one lookup asks.
const maxRedirects = 20

// Options say where Pulsar is, and who is calling.
type Options struct {
	Host     string             // HOST:PORT of a broker or a proxy
	TLS      func() *tls.Config // nil for none; called for each connection
	Listener string             // which of a broker's advertised addresses to use, if not the usual one

	Method string                 // of authentication; empty for none
	Proof  func() (string, error) // called for each connection, and when a broker wants it again

	// Refused words the reason for which a connection could not be made.
	Refused func(host string, reason error) error
	Log     *slog.Logger

	DialTimeout, RequestTimeout, KeepAlive time.Duration
}

// A Client has one connection to each broker that it reads from. It is safe for concurrent use.
type Client struct {
	options Options
	alive   context.Context
	end     context.CancelCauseFunc
	ids     atomic.Uint64 // the last number of a request or consumer
	held    atomic.Int64  // the bytes in all its consumers' queues

	mu    sync.Mutex
	conns map[address]*conn
}

// An address is a broker, and the proxy through which it is reached, if any.
type address struct{ broker, proxy string }

// NewClient connects to nothing until it is used.
func NewClient(o Options) *Client {
	c := &Client{options: o, conns: map[address]*conn{}}
	c.alive, c.end = context.WithCancelCause(context.Background())
	return c
}

// Close ends all connections, and so all consumers.
func (c *Client) Close() { c.end(errors.New("connection closed: the client has ended")) }

// connect returns the connection to an address, and opens it if need be.
func (c *Client) connect(ctx context.Context, to address) (*conn, error) {
	c.mu.Lock()
	n := c.conns[to]
	if n == nil || n.alive.Err() != nil {
		n = newConn(c)
		c.conns[to] = n
		go n.run(to)
	}
	c.mu.Unlock()
	select {
	case <-n.ready:
		return n, nil
	case <-n.alive.Done():
		return nil, context.Cause(n.alive)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// owner returns the connection to the broker that serves a topic.
func (c *Client) owner(ctx context.Context, topic string) (*conn, error) {
	const (
		tagOutcome, tagAuthoritative = 3, 5
		found                        = 1 // and not a redirect
	)
	var answer fields
	n, err := c.connect(ctx, address{broker: c.options.Host})
	for redirects := 0; err == nil && answer.number(tagOutcome) != found; redirects++ {
		if redirects == maxRedirects {
			return nil, fmt.Errorf("the brokers named no owner of the topic in %d redirects", maxRedirects)
		}
		answer, err = n.request(ctx, func(id uint64) command {
			return lookUpCommand(id, topic, answer.number(tagAuthoritative) != 0, c.options.Listener)
		})
		if err == nil {
			n, err = c.followLookup(ctx, answer)
		}
	}
	return n, err
}

// followLookup connects to the broker that an answer names.
func (c *Client) followLookup(ctx context.Context, answer fields) (*conn, error) {
	plain, secure, throughHost := answer.bytes(1), answer.bytes(2), answer.number(8) != 0
	named := plain
	// A proxy may speak to its brokers without TLS.
	if c.options.TLS != nil && (len(secure) > 0 || !throughHost) || len(plain) == 0 && throughHost {
		named = secure
	}
	u, err := url.Parse(string(named))
	if err != nil || u.Host == "" {
		return nil, errors.New("the topic's broker advertises no address of the kind that --pulsar has, with TLS or without")
	}
	to := address{broker: u.Host}
	if throughHost && u.Host != c.options.Host {
		to.proxy = c.options.Host
	}
	return c.connect(ctx, to)
}

// A Schema is one version of a topic's schema.
type Schema struct {
	Kind       string // such as AVRO
	Definition []byte
	Properties map[string]string
}

var schemaKinds = []string{
	"NONE", "STRING", "JSON", "PROTOBUF", "AVRO", "BOOLEAN", "INT8", "INT16", "INT32", "INT64", "FLOAT", "DOUBLE", "DATE", "TIME",
	"TIMESTAMP", "KEY_VALUE", "INSTANT", "LOCAL_DATE", "LOCAL_TIME", "LOCAL_DATE_TIME", "PROTOBUF_NATIVE",
}

// Schema reads one version of a topic's schema.
func (c *Client) Schema(ctx context.Context, topic string, version int64) (Schema, error) {
	n, err := c.connect(ctx, address{broker: c.options.Host})
	if err != nil {
		return Schema{}, err
	}
	answer, err := n.request(ctx, func(id uint64) command { return schemaCommand(id, topic, version) })
	var s Schema
	for f := answer.bytes(4).scan(); f.next(); {
		switch f.tag {
		case 3:
			s.Definition = f.bytes
		case 4:
			s.Kind = nameOf(schemaKinds, f.number)
		case 5:
			s.Properties = addProperty(s.Properties, f.bytes)
		}
	}
	return s, err
}

func nameOf(names []string, number uint64) string {
	if number < uint64(len(names)) {
		return names[number]
	}
	return fmt.Sprint("number ", number)
}
