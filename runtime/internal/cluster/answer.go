package cluster

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"time"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/owner"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/task"
)

const (
	// firstWait is how long a first reply waits for the slots. Most answer well within it, and so in one exchange.
	firstWait = 50 * time.Millisecond
	// keepAnswers is how long the answers to a question outlast the last request for them.
	keepAnswers = 5 * time.Second
	// maxQuestions is how many a node works on at once. It passes over others, whose clients ask again.
	maxQuestions = 16
	// listenAgain spaces out the tries on a broker that keeps refusing the topics.
	listenAgain = 2 * time.Second
)

// An answerer replies to clients' questions for the slots that the node owns.
type answerer struct {
	*node
	jobs *owner.Jobs
	open map[uint64]*inquiry
}

// An inquiry is a question that a client is still asking.
type inquiry struct {
	ctx     context.Context
	drop    context.CancelFunc
	asked   time.Time
	answers map[record.SlotID]*answer
}

type answer struct {
	id    uint64
	draft *draft          // the owner's, until ended is closed
	ended <-chan struct{} // see [owner.Jobs.Post]
	data  []byte
}

// answerQuestions does so until the context ends. Rules run all the same without it, so a failure is no problem of the
// node's, and whoever asks meets the same one.
func (n *node) answerQuestions(ctx context.Context, jobs *owner.Jobs) {
	a := &answerer{node: n, jobs: jobs, open: map[uint64]*inquiry{}}
	var delay task.Backoff
	for warned := false; delay.Wait(ctx, task.System); {
		err := a.listen(ctx)
		if !delay.Lasts() {
			warned = false
			continue
		}
		if !warned && ctx.Err() == nil && n.registry.NotReady() == "" {
			n.log.Warn("cannot hear questions, so `cep inspect` gets no answer and `cep deploy` no counts", "cause", err.Error())
			warned = true
		}
		task.Sleep(ctx, task.System, listenAgain)
	}
}

func (a *answerer) listen(ctx context.Context) error {
	name := a.app.Name
	connection, err := a.options.ConnectApart(ctx, name)
	if err != nil {
		return err
	}
	defer connection.Close()
	line, err := connection.OpenLine(ctx, name.Questions(), name.Answers())
	if err != nil {
		return err
	}
	defer line.Close()
	defer func() { a.dropBefore(time.Now()) }()
	return a.serve(ctx, line)
}

var errNoRequest = errors.New("no request has come")

func (a *answerer) serve(ctx context.Context, line *broker.Line) error {
	for {
		data, err := a.next(ctx, line)
		a.dropBefore(time.Now().Add(-keepAnswers))
		if errors.Is(err, errNoRequest) {
			continue
		} else if err != nil {
			return err
		}
		request, err := record.Unpack[record.Request](data)
		if err != nil || request.Application != a.app.ID {
			continue // Someone else has written to the topic.
		}
		if q := a.inquiryFor(ctx, request); q != nil {
			a.post(q, request)
			if err := line.Send(ctx, record.Pack(q.reply(request))); err != nil {
				return err
			}
		}
	}
}

// next waits for a request. Only while there are answers to drop does it set a timer.
func (a *answerer) next(ctx context.Context, line *broker.Line) ([]byte, error) {
	if len(a.open) == 0 {
		return line.Next(ctx)
	}
	ctx, stop := context.WithTimeoutCause(ctx, keepAnswers, errNoRequest)
	defer stop()
	return line.Next(ctx)
}

func (a *answerer) dropBefore(t time.Time) {
	maps.DeleteFunc(a.open, func(_ uint64, q *inquiry) bool {
		if q.asked.After(t) {
			return false
		}
		q.drop()
		return true
	})
}

// inquiryFor returns nil for a request that gets no reply.
func (a *answerer) inquiryFor(ctx context.Context, r *record.Request) *inquiry {
	q := a.open[r.ID]
	switch {
	case len(r.Wants) == 0 && q != nil:
		q.drop()
		delete(a.open, r.ID)
		return nil
	case len(r.Wants) == 0, q == nil && len(a.open) == maxQuestions:
		return nil
	case q == nil:
		q = &inquiry{answers: map[record.SlotID]*answer{}}
		q.ctx, q.drop = context.WithCancel(ctx)
		a.open[r.ID] = q
	}
	q.asked = time.Now()
	return q
}

// post puts the question to the slots that do not have it yet, and gives them a moment.
func (a *answerer) post(q *inquiry, r *record.Request) {
	var posted []<-chan struct{}
	for _, want := range r.Wants {
		if q.answers[want.Slot] != nil {
			continue
		}
		d := &draft{question: r.Question}
		if ended := a.jobs.Post(q.ctx, want.Slot, d.work); ended != nil {
			q.answers[want.Slot], posted = &answer{id: rand.Uint64(), draft: d, ended: ended}, append(posted, ended)
		}
	}
	deadline := time.Now().Add(firstWait).UnixNano()
	for _, ended := range posted {
		_ = task.System.Wait(q.ctx, ended, deadline) // the next call on the line fails too
	}
}

func (q *inquiry) reply(r *record.Request) *record.Reply {
	reply, room := &record.Reply{ID: r.ID}, record.ReplySize
	for _, want := range r.Wants {
		a := q.answers[want.Slot]
		if a == nil {
			continue
		}
		if !a.collect() {
			delete(q.answers, want.Slot)
			continue
		}
		from := min(max(0, want.Offset), len(a.data))
		data := a.data[from:min(from+room, len(a.data))]
		room -= len(data)
		reply.Pieces = append(reply.Pieces, record.Piece{Slot: want.Slot, Answer: a.id, Offset: from, Size: len(a.data), Data: data})
	}
	return reply
}

// collect encodes the draft if it is finished. It reports false if it never will be, as when the slot has moved.
func (a *answer) collect() bool {
	select {
	case <-a.ended:
		if !a.draft.done {
			return false
		}
		a.data, a.draft, a.ended = record.Pack(&a.draft.Answer), nil, nil
	default:
	}
	return true
}
