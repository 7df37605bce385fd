package application

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"cep/runtime/internal/cluster/broker"
)

// ownTopic matches what follows the prefix in the names of an application's own topics.
// A user's topic that merely starts in the same way is not among them.
var ownTopic = regexp.MustCompile(`^(programs|status|rejected|(clock|slot\.\d+|zone\.[0-9a-f]+\.\d+)\.(log|state))$`)

// A Footprint is all that an application has on a broker. It is found by looking, so the application need not be whole.
type Footprint struct {
	Name          Name
	Topics        []string // its own, by their short names
	Subscriptions []Subscribed
}

// Subscribed is a subscription that an application has on an input.
type Subscribed struct {
	Name, Topic string
	Unread      int64 // entries

	partitions []string
}

// OwnTopics returns those of the application's topics that exist, sorted.
func (n Name) OwnTopics(ctx context.Context, client *broker.Client) ([]string, error) {
	all, err := topicsIn(ctx, client)
	return slices.DeleteFunc(all, func(topic string) bool { return !n.owns(topic) }), err
}

func (n Name) owns(topic string) bool {
	rest, ours := strings.CutPrefix(topic, n.prefix())
	return ours && ownTopic.MatchString(rest)
}

// topicsIn lists a partitioned topic once. A namespace that does not exist has none.
func topicsIn(ctx context.Context, client *broker.Client) ([]string, error) {
	topics, err := client.Topics(ctx)
	if errors.Is(err, broker.ErrNotFound) {
		return nil, nil
	}
	for i, partition := range topics {
		topics[i] = broker.TopicOf(partition)
	}
	slices.Sort(topics)
	return slices.Compact(topics), err
}

// Subscriptions finds the application's subscriptions on some inputs, and on those of every version.
// If the programs cannot be read, it tries every topic of the namespace in their place.
func (n Name) Subscriptions(ctx context.Context, client *broker.Client, inputs []broker.Topic) ([]Subscribed, error) {
	topics, known := n.everRead(ctx, client)
	if !known {
		all, err := topicsIn(ctx, client)
		if err != nil {
			return nil, err
		}
		topics = append(topics, slices.DeleteFunc(all, n.owns)...)
	}
	for _, input := range inputs {
		topics = append(topics, input.Name)
	}
	for i, topic := range topics {
		topics[i] = client.Qualify(topic)
	}
	var found []Subscribed
	for _, topic := range slices.Compact(slices.Sorted(slices.Values(topics))) {
		found = append(found, Subscribed{Name: n.Subscription(), Topic: topic}, Subscribed{Name: n.Hold(), Topic: topic})
	}
	err := EachAtOnce(ctx, len(found), func(ctx context.Context, i int) error { return found[i].find(ctx, client) })
	return slices.DeleteFunc(found, func(s Subscribed) bool { return len(s.partitions) == 0 }), err
}

// everRead returns the inputs of all versions, and whether all could be read.
func (n Name) everRead(ctx context.Context, client *broker.Client) (topics []string, known bool) {
	a, err := Open(ctx, client, n)
	if err != nil {
		return nil, false
	}
	for number := 1; number <= a.Latest(); number++ {
		net, err := a.network(number)
		if err != nil {
			return topics, false
		}
		for _, input := range n.Inputs(net.Program) {
			topics = union(topics, []string{input.Name})
		}
	}
	return topics, true
}

func (s *Subscribed) find(ctx context.Context, client *broker.Client) error {
	partitions, err := client.Partitions(ctx, s.Topic)
	if err != nil && !errors.Is(err, broker.ErrNotFound) {
		return err
	}
	for _, partition := range partitions {
		unread, exists, err := client.Unread(ctx, partition, s.Name)
		if err != nil {
			return err
		}
		if exists {
			s.partitions, s.Unread = append(s.partitions, partition), s.Unread+unread
		}
	}
	return nil
}

// Remove deletes it all. The programs go last, so that after a failure another try still knows the inputs,
// and no new application is made over what is left.
func (f Footprint) Remove(ctx context.Context, client *broker.Client) error {
	programs := f.Name.Programs().Name
	others := slices.DeleteFunc(slices.Clone(f.Topics), func(topic string) bool { return topic == programs })
	if err := EachAtOnce(ctx, len(others), func(ctx context.Context, i int) error { return client.Delete(ctx, others[i]) }); err != nil {
		return err
	}
	for _, s := range f.Subscriptions {
		err := EachAtOnce(ctx, len(s.partitions), func(ctx context.Context, i int) error {
			return client.Unsubscribe(ctx, s.partitions[i], s.Name)
		})
		if err != nil {
			return err
		}
	}
	// These store nothing, and a broker drops them once they are unused, so a failure is no reason to stop.
	_ = client.DeleteTransient(ctx, f.Name.Questions())
	_ = client.DeleteTransient(ctx, f.Name.Answers())
	return client.Delete(ctx, programs)
}
