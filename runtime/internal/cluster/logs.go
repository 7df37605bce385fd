package cluster

import (
	"context"
	"sync"

	"cep/runtime/internal/cluster/broker"
)

// logs are a node's writers of the logs of the slots and the clock: one for each log, shared by all that write
// to it. One that has failed is replaced, and those who had records under way learn of it from their receipts.
type logs struct {
	client  *broker.Client
	writers sync.Map // of topic to *logWriter
}

type logWriter struct {
	mu       sync.Mutex
	producer *broker.Producer
}

func newLogs(client *broker.Client) *logs { return &logs{client: client} }

func (l *logs) writer(ctx context.Context, topic string) (*broker.Producer, error) {
	entry, ok := l.writers.Load(topic)
	if !ok {
		entry, _ = l.writers.LoadOrStore(topic, new(logWriter))
	}
	w := entry.(*logWriter)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.producer != nil {
		if w.producer.Err() == nil {
			return w.producer, nil
		}
		go w.producer.Close()
	}
	var err error
	w.producer, err = l.client.OpenAppender(ctx, topic)
	return w.producer, err
}

// A shipment is records on their way to logs.
type shipment struct {
	logs     *logs
	receipts []*broker.Receipt
}

func (s *shipment) send(ctx context.Context, log broker.Topic, data []byte) error {
	producer, err := s.logs.writer(ctx, log.Name)
	if err != nil {
		return err
	}
	receipt, err := producer.Send(ctx, broker.Outgoing{Payload: data})
	if err == nil {
		s.receipts = append(s.receipts, receipt)
	}
	return err
}

// wait returns once all are stored, and leaves the shipment empty.
func (s *shipment) wait(ctx context.Context) error {
	for _, receipt := range s.receipts {
		if _, err := receipt.Wait(ctx); err != nil {
			return err
		}
	}
	s.receipts = nil
	return nil
}

// store sends one record and waits for it.
func (l *logs) store(ctx context.Context, log broker.Topic, data []byte) error {
	s := shipment{logs: l}
	if err := s.send(ctx, log, data); err != nil {
		return err
	}
	return s.wait(ctx)
}
