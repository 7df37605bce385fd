package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/task"
)

// After its first look at every topic, a cluster looks at one in each of these intervals, however many nodes it has.
// The topics of seats are many, and nobody has a reason to touch them. The others are few, and shared with users.
const (
	sharedAuditInterval = 3 * time.Second
	seatAuditInterval   = 10 * time.Second
)

// An auditor keeps the policies of an application's topics as they must be, since an operator may change them at any
// time. What it may not set, it names with its cure.
type auditor struct {
	*node
	warned sync.Map // of the warnings that have been logged, which are about settings that the user may have chosen
}

func newAuditor(n *node) *auditor { return &auditor{node: n} }

func (a *auditor) run(ctx context.Context) {
	var rounds sync.WaitGroup
	rounds.Go(func() { a.goRound(ctx, sharedAuditInterval, a.sharedTopics) })
	rounds.Go(func() { a.goRound(ctx, seatAuditInterval, a.seatTopics) })
	rounds.Wait()
}

func (a *auditor) sharedTopics(v *application.Version) []broker.Topic {
	p, name := v.Program.Net.Program, a.app.Name
	return slices.Concat([]broker.Topic{name.Programs(), name.Rejected()}, application.Outputs(p), name.Inputs(p))
}

func (a *auditor) seatTopics(v *application.Version) []broker.Topic {
	return a.app.Name.OfSeats(record.SlotsOf(a.app.Slots, v.Program))
}

// goRound audits some topics in turn, again and again. Until it has got through all of them, it does not rest.
func (a *auditor) goRound(ctx context.Context, interval time.Duration, topicsOf func(*application.Version) []broker.Topic) {
	var topics []broker.Topic
	for first := true; ctx.Err() == nil; {
		v, err := a.app.Version(ctx, a.app.Latest())
		if err != nil { // The slots tell of that.
			task.Sleep(ctx, task.System, interval)
			continue
		}
		before := topics
		topics = topicsOf(v)
		for _, t := range before {
			if !slices.Contains(topics, t) { // A deploy has dropped it.
				a.registry.Resolve(t)
			}
		}
		complete := true
		for _, t := range topics {
			if !first {
				if !task.Sleep(ctx, task.System, interval*time.Duration(len(a.gossip.Members()))) {
					return
				}
				a.recheck(ctx, topics)
			}
			if !a.audit(ctx, t) {
				complete = false
				task.Sleep(ctx, task.System, interval)
			}
		}
		first = first && !complete
	}
}

// recheck audits the topics that have a problem, until one still has it, since one command often cures them all.
func (a *auditor) recheck(ctx context.Context, topics []broker.Topic) {
	for _, t := range topics {
		if !a.registry.IsTroubled(t) {
			continue
		}
		if a.audit(ctx, t); a.registry.IsTroubled(t) {
			return
		}
	}
}

// audit reports false if the broker could not be reached, which is the reporter's to tell of.
func (a *auditor) audit(ctx context.Context, t broker.Topic) bool {
	var err error
	if t == a.app.Name.Input(t.Name) {
		err = a.auditInput(ctx, t)
	} else {
		err = a.auditOwn(ctx, t)
	}
	switch {
	case errors.Is(err, broker.ErrUnreachable):
		return false
	case err == nil, errors.Is(err, broker.ErrNotFound): // Whoever uses a topic tells that it has gone.
		a.registry.Resolve(t)
	default:
		a.registry.Trouble(ctx, t, err)
	}
	return true
}

func (a *auditor) auditInput(ctx context.Context, t broker.Topic) error {
	dangers, err := a.client.Expiry(ctx, t.Name)
	for _, d := range dangers {
		a.warnOnce("input may be lost during an outage", "topic", t.Name, "cause", d.Cause, "cure", d.Cure)
	}
	return err
}

func (a *auditor) auditOwn(ctx context.Context, t broker.Topic) error {
	found, err := a.client.Audit(ctx, t)
	if len(found.Set) > 0 {
		a.log.Info("set policies that the topic needs", "topic", t.Name, "policies", strings.Join(found.Set, ", "))
	}
	for _, d := range found.Unseen {
		a.warnOnce("cannot rule out "+d.Cause+" on the application's own topics, which would lose its state", "cure", d.Cure)
	}
	// The text names no one topic, so that all of them make one problem.
	var dangers []string
	for _, d := range found.Dangers {
		dangers = append(dangers, fmt.Sprintf("%s, so have an administrator run `%s`", d.Cause, d.Cure))
	}
	if len(dangers) > 0 {
		return errors.New("the application's own topics can lose its state or stop it: " + strings.Join(dangers, "; "))
	}
	return err
}

func (a *auditor) warnOnce(message string, attrs ...any) {
	if _, repeat := a.warned.LoadOrStore(fmt.Sprint(message, attrs), true); !repeat {
		a.log.Warn(message, attrs...)
	}
}
