package application

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"cep/runtime/internal/cluster/broker"
)

// RecountInterval is how soon a new partition is noticed.
const RecountInterval = time.Second

// A Catalog knows the partitions of the topics that an application shares with others, who may add partitions to one
// or delete it at any time. Either way it is set up again.
type Catalog struct {
	client *broker.Client
	known  sync.Map // of broker.Topic to *count
}

type count struct {
	mu         sync.Mutex
	partitions []string
	taken      time.Time
}

// NewCatalog returns one that knows no topic yet.
func NewCatalog(client *broker.Client) *Catalog { return &Catalog{client: client} }

// Partitions returns the full names of a topic's partitions, as they lately were.
func (ts *Catalog) Partitions(ctx context.Context, t broker.Topic) ([]string, error) {
	return ts.atLeast(ctx, t, 0)
}

// Partition returns the full name of a partition, which another node may have been the first to notice.
func (ts *Catalog) Partition(ctx context.Context, t broker.Topic, index int) (string, error) {
	partitions, err := ts.atLeast(ctx, t, index+1)
	if err != nil {
		return "", err
	}
	if index >= len(partitions) {
		return "", fmt.Errorf("%s no longer has a partition %d: create it again with as many as it had", t.Name, index)
	}
	return partitions[index], nil
}

func (ts *Catalog) atLeast(ctx context.Context, t broker.Topic, least int) ([]string, error) {
	entry, _ := ts.known.LoadOrStore(t, new(count))
	c := entry.(*count)
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := len(c.partitions); known >= max(least, 1) {
		if time.Since(c.taken) < RecountInterval {
			return c.partitions, nil
		}
		// The admin API is asked only about a change.
		if n, err := ts.client.CountPartitions(ctx, t.Name); err == nil && n == known {
			c.taken = time.Now()
			return c.partitions, nil
		}
	}
	partitions, err := ts.client.Partitions(ctx, t.Name)
	if errors.Is(err, broker.ErrNotFound) || err == nil && len(partitions) != len(c.partitions) {
		partitions, err = ts.client.Ensure(ctx, t)
	}
	if err != nil {
		return nil, err
	}
	c.partitions, c.taken = partitions, time.Now()
	return partitions, nil
}

// Forget has a topic set up again when it is next asked about.
func (ts *Catalog) Forget(t broker.Topic) { ts.known.Delete(t) }
