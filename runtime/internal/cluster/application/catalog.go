package application

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"cep/runtime/internal/cluster/broker"
)

const (
	// RecountInterval is how soon a new partition is noticed.
	RecountInterval = time.Second
	// adminPatience is how long a topic that is known waits for the admin API.
	adminPatience = 2 * time.Second
	// adminRest is how long it then does without.
	adminRest = 10 * time.Second
)

// A Catalog knows the partitions of the topics that an application shares with others, who may add partitions to one
// or delete it at any time. Either way it is set up again. Only that needs the admin API, and while the API is down, a
// topic that has once been set up is used as it is.
type Catalog struct {
	client *broker.Client
	known  sync.Map // of broker.Topic to *count
}

type count struct {
	mu         sync.Mutex
	partitions []string
	taken      time.Time
	stale      bool      // it is to be set up again
	noAdmin    time.Time // but not before then
}

// NewCatalog returns one that knows no topic yet.
func NewCatalog(client *broker.Client) *Catalog { return &Catalog{client: client} }

// Partitions returns the full names of a topic's partitions, as they lately were.
func (cat *Catalog) Partitions(ctx context.Context, t broker.Topic) ([]string, error) {
	return cat.atLeast(ctx, t, 0)
}

// Partition returns the full name of a partition, which another node may have been the first to notice.
func (cat *Catalog) Partition(ctx context.Context, t broker.Topic, index int) (string, error) {
	partitions, err := cat.atLeast(ctx, t, index+1)
	if err != nil {
		return "", err
	}
	if index >= len(partitions) {
		return "", fmt.Errorf("%s no longer has a partition %d: create it again with as many as it had", t.Name, index)
	}
	return partitions[index], nil
}

func (cat *Catalog) atLeast(ctx context.Context, t broker.Topic, least int) ([]string, error) {
	c := cat.lock(t)
	defer c.mu.Unlock()
	if len(c.partitions) >= max(least, 1) && time.Since(c.taken) < RecountInterval {
		return c.partitions, nil
	}
	var err error
	if c.partitions == nil {
		c.partitions, err = cat.client.Ensure(ctx, t)
	} else {
		err = cat.recount(ctx, t, c)
	}
	if err != nil {
		return nil, err
	}
	c.taken = time.Now()
	return c.partitions, nil
}

func (cat *Catalog) recount(ctx context.Context, t broker.Topic, c *count) error {
	found, err := cat.client.LookUp(ctx, t.Name)
	if err != nil && !errors.Is(err, broker.ErrNotFound) {
		return err
	}
	c.stale = c.stale || !slices.Equal(found, c.partitions)
	if !c.stale {
		return nil
	}
	if !cat.adminAnswers(ctx, t, c) {
		// A new partition has its topic's policies, and its first consumer subscribes at the earliest message.
		if len(found) > len(c.partitions) {
			c.partitions = found
		}
		return nil
	}
	if found, err = cat.client.Ensure(ctx, t); err == nil {
		c.partitions, c.stale = found, false
	}
	return err
}

func (cat *Catalog) adminAnswers(ctx context.Context, t broker.Topic, c *count) bool {
	if time.Now().Before(c.noAdmin) {
		return false
	}
	ctx, cancel := context.WithTimeoutCause(ctx, adminPatience, broker.ErrUnreachable)
	defer cancel()
	if _, err := cat.client.Partitions(ctx, t.Name); errors.Is(err, broker.ErrUnreachable) {
		c.noAdmin = time.Now().Add(adminRest)
		return false
	}
	return true
}

// Forget has a topic set up again when it is next asked about.
func (cat *Catalog) Forget(t broker.Topic) {
	c := cat.lock(t)
	defer c.mu.Unlock()
	c.stale, c.taken = c.partitions != nil, time.Time{}
}

func (cat *Catalog) lock(t broker.Topic) *count {
	entry, _ := cat.known.LoadOrStore(t, new(count))
	c := entry.(*count)
	c.mu.Lock()
	return c
}
