package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/task"
)

// auditInterval is the time between two of the auditor's questions to the admin API, however many topics there are.
const auditInterval = 2 * time.Second

// problemAdmin is the key of the problem that the admin API does not answer.
const problemAdmin = "admin API"

// An auditor keeps the policies of an application's topics as they must be, since an operator may change them at any
// time. What it may not set, it names with its cure. It works only while its node leads, so that a cluster has one.
//
// Two rounds share its turns. The long one reads every policy of every topic. The short one glances at the topics
// where a change shows first: the outputs, and the programs, which stand for all of the application's own.
// Now and then the inputs' retention takes a few turns too.
type auditor struct {
	*node
	warned sync.Map // of the warnings that have been logged, which are about settings that the user may have chosen

	mu         sync.Mutex
	troubled   map[broker.Topic]bool
	unanswered int // looks in a row
}

func newAuditor(n *node) *auditor { return &auditor{node: n, troubled: map[broker.Topic]bool{}} }

func (a *auditor) run(ctx context.Context) {
	turns := make(chan time.Time)
	paced := broker.Paced(ctx, turns)
	var rounds sync.WaitGroup
	defer rounds.Wait()
	start := sync.OnceFunc(func() {
		rounds.Go(func() { a.auditAll(ctx, paced) })
		rounds.Go(func() { a.glanceAll(ctx, paced) })
		rounds.Go(func() { a.auditRetention(ctx, paced) })
	})
	for task.Sleep(ctx, task.System, auditInterval) {
		if a.registry.Leading() == nil {
			a.withdraw(nil)
			a.registry.Resolve(problemAdmin)
			continue
		}
		start()
		select {
		case turns <- time.Now():
		default:
		}
	}
}

// lists returns the newest version's inputs, the topics of its seats, and those that are glanced at.
// If that version cannot be loaded, which the slots tell of, there are none.
func (a *auditor) lists(ctx context.Context) (inputs, seats, watched []broker.Topic) {
	v, err := a.app.Version(ctx, a.app.Latest())
	if err != nil {
		return nil, nil, nil
	}
	p, name := v.Program.Net.Program, a.app.Name
	return name.Inputs(p), name.OfSeats(record.SlotsOf(a.app.Slots, v.Program)), append(application.Outputs(p), name.Rejected(), name.Programs())
}

// auditAll is the long round. It begins with a first look, which does not wait for turns, at the inputs and one seat's
// topic; the node has just set up those that it shares. Nor does it wait after a repair, since a topic that lacks a
// policy is seldom alone.
func (a *auditor) auditAll(ctx, paced context.Context) {
	for first, mended := true, false; ; first = false {
		inputs, seats, watched := a.lists(ctx)
		all := slices.Concat(inputs, seats, watched)
		a.withdraw(all)
		for i, t := range all {
			pace := paced
			if mended || first && i <= len(inputs) {
				pace = ctx
			}
			mended = a.audit(pace, t)
		}
		if !task.Sleep(ctx, task.System, auditInterval) {
			return
		}
	}
}

// glanceAll is the short round. Of a topic with partitions, it takes another each time.
func (a *auditor) glanceAll(ctx, paced context.Context) {
	for round := 0; task.Sleep(ctx, task.System, auditInterval); round++ {
		_, _, watched := a.lists(ctx)
		for _, t := range watched {
			if partitions, err := a.topics.Partitions(ctx, t); err == nil {
				found, err := a.client.Glance(paced, t, partitions[round%len(partitions)])
				a.note(ctx, t, found, err)
			}
		}
		// One command often cures them all, so after one that is cured the next does not wait.
		pace := paced
		for _, t := range a.troubledTopics() {
			a.audit(pace, t)
			if a.registry.IsTroubled(t) {
				break
			}
			pace = ctx
		}
	}
}

func (a *auditor) troubledTopics() []broker.Topic {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Collect(maps.Keys(a.troubled))
}

// withdraw takes down the problems of all topics but these.
func (a *auditor) withdraw(but []broker.Topic) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for t := range a.troubled {
		if !slices.Contains(but, t) {
			delete(a.troubled, t)
			a.registry.Resolve(t)
		}
	}
}

// audit reports whether it has set a policy.
func (a *auditor) audit(ctx context.Context, t broker.Topic) bool {
	if t != a.app.Name.Input(t.Name) {
		found, err := a.client.Audit(ctx, t)
		a.note(ctx, t, found, err)
		return err == nil && len(found.Set) > 0
	}
	dangers, err := a.client.Expiry(ctx, t.Name)
	for _, d := range dangers {
		a.warnOnce("input may be lost during an outage", "topic", t.Name, "cause", d.Cause, "cure", d.Cure)
	}
	a.note(ctx, t, broker.Audit{}, err)
	return false
}

// note logs what a look at a topic has found, and puts up or takes down its problem.
func (a *auditor) note(ctx context.Context, t broker.Topic, found broker.Audit, err error) {
	if len(found.Set) > 0 {
		a.log.Info("set policies that the topic needs", "topic", t.Name, "policies", strings.Join(found.Set, ", "))
	}
	for _, d := range found.Unseen {
		a.warnOnce("cannot rule out "+d.Cause+" on the application's own topics, which would lose its state", "cure", d.Cure)
	}
	if len(found.Dangers) > 0 {
		err = endangered(found.Dangers)
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	if errors.Is(err, broker.ErrUnreachable) {
		// One failure may be a topic on the move. A node that has lost all of Pulsar says that.
		a.unanswered++
		if a.unanswered > 1 && a.registry.NotReady() == "" {
			a.registry.Trouble(ctx, problemAdmin, fmt.Errorf("the admin API is down; results go on, but bring it back, or no node can start or warm a slot: %w", err))
		}
		return
	}
	a.unanswered = 0
	a.registry.Resolve(problemAdmin)
	if err == nil || errors.Is(err, broker.ErrNotFound) { // Whoever uses a topic tells that it has gone.
		delete(a.troubled, t)
		a.registry.Resolve(t)
	} else {
		a.troubled[t] = true
		a.registry.Trouble(ctx, t, err)
	}
}

// endangered names no one topic, so that all of them make one problem.
func endangered(dangers []broker.Danger) error {
	var lines []string
	for _, d := range dangers {
		lines = append(lines, fmt.Sprintf("%s, so have an administrator run `%s`", d.Cause, d.Cure))
	}
	return errors.New("the application's own topics can lose its state or stop it: " + strings.Join(lines, "; "))
}

func (a *auditor) warnOnce(message string, attrs ...any) {
	if _, repeat := a.warned.LoadOrStore(fmt.Sprint(message, attrs), true); !repeat {
		a.log.Warn(message, attrs...)
	}
}
