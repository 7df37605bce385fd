package broker

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/pulsar-client-go/pulsar"
	"github.com/apache/pulsar-client-go/pulsar/log"

	"cep/runtime/internal/cluster/broker/consume"
)

// services stands in for one Pulsar client of all the hosts of --pulsar. That would go round them in turn, and so
// wait for a frozen one again and again. Here each host has a client, and a call goes to one that answers.
type services struct {
	hostList[*service]
	probeTopic string
}

func (ss *services) Subscribe(o pulsar.ConsumerOptions) (pulsar.Consumer, error) {
	return onService(ss, pulsar.Client.Subscribe, o)
}

func (ss *services) CreateProducer(o pulsar.ProducerOptions) (pulsar.Producer, error) {
	return onService(ss, pulsar.Client.CreateProducer, o)
}

func (ss *services) TopicPartitions(topic string) ([]string, error) {
	return onService(ss, pulsar.Client.TopicPartitions, topic)
}

func (ss *services) Close() {
	var closing sync.WaitGroup
	for _, s := range ss.all {
		closing.Go(s.close)
	}
	closing.Wait()
}

// pick returns a host that answers. It probes, since to make a call itself on two hosts could take a lock twice.
func (ss *services) pick(ctx context.Context) (*service, error) {
	if len(ss.all) == 1 {
		return ss.all[0], nil
	}
	return ask(ctx, &ss.hostList, func(ctx context.Context, s *service) (*service, error) {
		return s, s.probe(ctx, ss.probeTopic)
	})
}

func onService[A, T any](ss *services, call func(pulsar.Client, A) (T, error), argument A) (none T, err error) {
	s, err := ss.pick(context.Background())
	if err != nil {
		return none, err
	}
	client, err := s.client()
	if err != nil {
		return none, err
	}
	result, err := call(client, argument)
	return result, s.blame(err)
}

// greet finds a host. Unlike a later call, it gives each up at its first refusal.
func (ss *services) greet(ctx context.Context) error {
	_, err := ask(ctx, &ss.hostList, func(ctx context.Context, s *service) (*service, error) {
		ctx, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		defer context.AfterFunc(s.welcome, func() { stop(context.Cause(s.welcome)) })()
		return s, s.probe(ctx, ss.probeTopic)
	})
	return err
}

// A service is one host of --pulsar: a broker, a proxy, or a name for several.
type service struct {
	url      string
	settings *settings
	log      clientLog
	reader   *consume.Client

	welcome     context.Context // ends at the first refusal, which is its cause
	endWelcome  context.CancelCauseFunc
	lastRefusal atomic.Pointer[refusal]

	mu      sync.Mutex
	clients []pulsar.Client // the last is in use; the others trust earlier authorities, and keep what they have open
	tls     *tls.Config     // of the last
	closed  chan struct{}
}

// A refusal is why a connection could not be made.
type refusal struct {
	err error
	at  time.Time
}

func newService(url string, settings *settings, log *clientLog) *service {
	s := &service{url: url, settings: settings, log: *log, closed: make(chan struct{})}
	s.welcome, s.endWelcome = context.WithCancelCause(context.Background())
	s.log.refusals = make(chan string, 1)
	s.reader = s.newReader()
	go func() {
		for {
			select {
			case reason := <-s.log.refusals:
				s.refused(connectionError(url, reason))
			case <-s.closed:
				return
			}
		}
	}()
	return s
}

func (s *service) refused(err error) {
	s.lastRefusal.Store(&refusal{err, time.Now()})
	s.endWelcome(err)
}

// blame puts the reason in place of the client's "connection error", which is all that it says of an expired token too.
func (s *service) blame(err error) error {
	if err == nil || !isSilence(err.Error()) {
		return err
	}
	if r := s.lastRefusal.Load(); r != nil && time.Since(r.at) < requestTimeout {
		return r.err
	}
	return err
}

// probe makes a harmless request. Any answer will do, even a denial: it shows that the handshake succeeded.
func (s *service) probe(ctx context.Context, topic string) error {
	return await(ctx, func() error {
		client, err := s.client()
		if err != nil {
			return err
		}
		if _, err = client.TopicPartitions(topic); err == nil || !isSilence(err.Error()) {
			return nil
		}
		if known, ok := errors.AsType[*failure](s.blame(err)); ok {
			return known
		}
		return failf(ErrUnreachable, "Pulsar at %s did not answer within %v: check that its brokers are running", s.url, requestTimeout)
	})
}

// client returns the host's client. A client's authorities are fixed, so when they change there is a new one.
func (s *service) client() (pulsar.Client, error) {
	config := s.settings.trust.current()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isClosed() {
		return nil, failf(ErrClosed, "the connection to %s is closed", s.url)
	}
	if config != s.tls {
		client, err := pulsar.NewClient(pulsar.ClientOptions{
			URL:                s.url,
			ListenerName:       s.settings.listener,
			Authentication:     s.settings.credentials.provider(s.refused),
			TLSConfig:          config,
			ConnectionTimeout:  dialTimeout,
			OperationTimeout:   requestTimeout,
			KeepAliveInterval:  keepAlive,
			MemoryLimitBytes:   -1, // Each Producer has its own bound, so a blocked one starves no other.
			Logger:             log.NewLoggerWithSlog(s.log.logger()),
			MetricsCardinality: pulsar.MetricsCardinalityNone,
			Description:        "cep",
		})
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrOptions, err)
		}
		s.clients, s.tls = append(s.clients, client), config
	}
	return s.clients[len(s.clients)-1], nil
}

func (s *service) isClosed() bool {
	select {
	case <-s.closed:
		return true
	default:
		return false
	}
}

func (s *service) close() {
	s.reader.Close()
	s.mu.Lock()
	if !s.isClosed() {
		close(s.closed)
	}
	clients := s.clients
	s.mu.Unlock()
	for _, client := range clients {
		client.Close()
	}
}
