package application

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"cep/compiler/network"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/record"
)

const (
	// MaxName leaves room in a topic's name, and in gossip, for all that goes with an application's.
	MaxName = 64

	// Owner is the subscription on an application's own topics. It is their lock, and keeps them from being trimmed.
	Owner = "owner"

	// keepResults is the retention given to an output topic that has none, so that `cep tail` finds its results.
	keepResults = 7 * 24 * time.Hour

	// topicsAtOnce is how many are worked on at the same time.
	topicsAtOnce = 8
)

// A Name is an application's name. It has no dots, which separate the parts of its topics' names.
type Name string

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// ParseName checks a name that a user gave.
func ParseName(text string) (Name, error) {
	if text == "" || len(text) > MaxName || unsafeInName.MatchString(text) {
		return "", fmt.Errorf("--name takes up to %d ASCII letters, digits, `_` and `-`", MaxName)
	}
	return Name(text), nil
}

// NameOf returns the name of the application that runs a program, unless another is given.
func NameOf(program string) (Name, error) {
	name, err := ParseName(escape(program))
	if err != nil {
		return "", fmt.Errorf("the program's name %q cannot name an application: %w", program, err)
	}
	return name, nil
}

// escape spells text in the letters of a name.
func escape(text string) string {
	return unsafeInName.ReplaceAllStringFunc(text, func(letter string) string { return fmt.Sprintf("_%x", letter) })
}

// NamesIn returns the applications that own any of the topics.
func NamesIn(topics []string) []Name {
	var names []Name
	for _, topic := range topics {
		if parts := strings.Split(topic, "."); len(parts) == 3 && Name(parts[1]).Programs().Name == topic {
			names = append(names, Name(parts[1]))
		}
	}
	return names
}

// prefix starts the names of the application's topics, and of the producers of its results.
func (n Name) prefix() string { return n.Subscription() + "." }

// Producer returns the name under which every owner of a slot publishes its results.
func (a *Application) Producer(id record.SlotID) string {
	return a.Name.prefix() + a.ID + "." + stem(id)
}

// Subscription is the application's subscription to its input.
func (n Name) Subscription() string { return "cep." + string(n) }

// Hold is the subscription that keeps the input for a successor, once an export has stopped the application.
// Its own will not do, since intakes acknowledge messages before a tick covers them.
func (n Name) Hold() string { return n.Subscription() + ".stopped" }

// Questions is the non-persistent topic on which clients ask the slots.
func (n Name) Questions() string { return n.prefix() + "questions" }

// Answers is the non-persistent topic on which nodes reply.
func (n Name) Answers() string { return n.prefix() + "answers" }

func (n Name) own(topic string) broker.Topic {
	return broker.Topic{Name: n.prefix() + topic, Subscription: Owner, KeepUnread: true}
}

// Programs is the topic of the agreement. All of it is needed for good, whatever becomes of its subscription.
func (n Name) Programs() broker.Topic {
	t := n.own("programs")
	t.Retention = broker.Forever
	return t
}

// Status is the topic on which nodes report. With no subscription, it keeps nothing for long.
func (n Name) Status() broker.Topic { return broker.Topic{Name: n.prefix() + "status"} }

// Rejected is the topic of dead letters.
func (n Name) Rejected() broker.Topic { return Output(n.prefix() + "rejected") }

// Input says how a topic that the application reads is set up.
func (n Name) Input(topic string) broker.Topic {
	return broker.Topic{Name: topic, Subscription: n.Subscription()}
}

// Output says how a topic that receives results is set up.
func Output(topic string) broker.Topic {
	return broker.Topic{Name: topic, Deduplicate: true, Retention: keepResults}
}

// Inputs returns the topics that a program reads.
func (n Name) Inputs(p *network.Program) []broker.Topic {
	return topicsOf(p, func(c *network.Channel) broker.Topic { return n.Input(c.From) })
}

// Outputs returns the topics that a program writes.
func Outputs(p *network.Program) []broker.Topic {
	return topicsOf(p, func(c *network.Channel) broker.Topic { return Output(c.To) })
}

func topicsOf(p *network.Program, of func(*network.Channel) broker.Topic) []broker.Topic {
	var topics []broker.Topic
	for _, c := range p.Channels {
		if t := of(c); t.Name != "" && !slices.Contains(topics, t) {
			topics = append(topics, t)
		}
	}
	return topics
}

// A Pair is the two topics of a slot, or of the clock.
type Pair struct{ Log, State broker.Topic }

func (n Name) pair(stem string) Pair { return Pair{n.own(stem + ".log"), n.own(stem + ".state")} }

// Clock returns the clock's topics.
func (n Name) Clock() Pair { return n.pair("clock") }

// Slot returns a slot's topics.
func (n Name) Slot(id record.SlotID) Pair { return n.pair(stem(id)) }

func stem(id record.SlotID) string {
	if id.Zone == "" {
		return fmt.Sprintf("slot.%d", id.Index)
	}
	// In hexadecimal, no two zones are spelt alike.
	return fmt.Sprintf("zone.%x.%d", id.Zone, id.Index)
}

// shared returns the topics that a version shares with users.
func (n Name) shared(v *Version, redirects Redirects) []broker.Topic {
	return slices.Concat([]broker.Topic{n.Rejected()}, n.Inputs(v.Program.Net.Program), redirects.outputs(v.Program.Net.Program))
}

// OfSeats returns the logs and state topics of the clock and of some slots.
func (n Name) OfSeats(slots []record.SlotID) []broker.Topic {
	return append([]broker.Topic{n.Clock().Log, n.Clock().State}, n.ofSlots(slots)...)
}

func (n Name) ofSlots(slots []record.SlotID) (topics []broker.Topic) {
	for _, id := range slots {
		topics = append(topics, n.Slot(id).Log, n.Slot(id).State)
	}
	return topics
}

// Ensure sets up some topics.
func Ensure(ctx context.Context, client *broker.Client, topics []broker.Topic) error {
	return EachAtOnce(ctx, len(topics), func(ctx context.Context, i int) error {
		_, err := client.Ensure(ctx, topics[i])
		return err
	})
}

// EachAtOnce works on n topics, a few at a time. The first failure ends the context of the others.
func EachAtOnce(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(topicsAtOnce)
	for i := range n {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}
