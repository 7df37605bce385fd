package broker

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"

	"cep/runtime/internal/cluster/broker/consume"
)

// leastSharedRoom lets a few readers at once take all that a broker sends in one go, which is 5 MiB.
const leastSharedRoom = 32 << 20

// newReader returns the client through which topics are read, but for a [Log].
func (s *service) newReader() *consume.Client {
	o := consume.Options{
		Method: s.settings.credentials.method, Proof: s.settings.credentials.proof, Listener: s.settings.listener, Log: s.log.out,
		DialTimeout: dialTimeout, RequestTimeout: requestTimeout, KeepAlive: keepAlive,
	}
	u, _ := url.Parse(s.url) // It has been checked.
	usualPort := "6650"
	if u.Scheme == "pulsar+ssl" {
		o.TLS, usualPort = s.settings.trust.current, "6651"
	}
	o.Host = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), usualPort))
	o.Refused = func(host string, err error) error {
		if _, worded := errors.AsType[*failure](err); worded {
			return err
		}
		return connectionError(u.Scheme+"://"+host, oneLine(err.Error()))
	}
	return consume.NewClient(o)
}

// read opens a handle's consumer.
func (h *handle) read(ctx context.Context, verb string, s consume.Subscription) (*consume.Consumer, error) {
	consumer, err := open(ctx, h, verb, func() (*consume.Consumer, error) { return h.client.subscribe(h.alive, h.topic, s) })
	if err == nil {
		consumer.OnEnd(func() { h.disconnected() })
	}
	return consumer, err
}

// subscribe also takes the name of a topic that has one partition.
func (c *Client) subscribe(ctx context.Context, partition string, s consume.Subscription) (*consume.Consumer, error) {
	names, err := c.pulsar.TopicPartitions(partition)
	if err != nil {
		return nil, err
	}
	host, err := c.pulsar.pick(ctx)
	if err != nil {
		return nil, err
	}
	s.Topic, s.SharedRoom = names[0], max(32*c.queue, leastSharedRoom)
	return host.reader.Subscribe(ctx, s)
}

// failedToRead ends the handle, unless the caller has only given up waiting.
func (h *handle) failedToRead(ctx context.Context, err error) error {
	if h.Err() == nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	h.end(failf(ErrDisconnected, "lost the connection to %s (%s)", h.topic, oneLine(err.Error())))
	return h.Err()
}
