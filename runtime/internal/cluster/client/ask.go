package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/record"
)

const (
	// askAgain is how soon a request is repeated, for answers that were lost or were not ready.
	askAgain = 100 * time.Millisecond
	// ownerPatience is how long no node may speak for a slot before it counts as having no owner.
	ownerPatience = 4 * time.Second
	// answerPatience is how long an owner may take. After slowAnswer, the user is told of it.
	answerPatience = time.Minute
	slowAnswer     = 2 * time.Second
	// maxNamed is how many slots or applications a message names.
	maxNamed = 16
)

// A survey puts one question to all of an application's slots.
type survey struct {
	app      *application.Application
	line     *broker.Line
	question record.Question
	notes    io.Writer

	id      uint64
	started time.Time
	heard   bool                       // from any node
	version int                        // the latest that a slot has said it runs
	slots   map[record.SlotID]*hearing // those that this version uses
}

// A hearing is what has come of one slot's answer.
type hearing struct {
	spokenFor time.Time // when a node last said that it owns the slot
	from      uint64    // which answer the data is of
	data      []byte
	answer    *record.Answer
	fault     string // why there will be none
}

// findings are the answers of slots that all run one version, and the faults of the others.
type findings struct {
	version *application.Version
	answers []*record.Answer
	faults  map[record.SlotID]string
}

// ask fails if no node answers at all.
func ask(ctx context.Context, line *broker.Line, app *application.Application, q record.Question, notes io.Writer) (*findings, error) {
	for started := time.Now(); ; {
		s := &survey{app: app, line: line, question: q, notes: notes, id: rand.Uint64(), started: time.Now()}
		if err := s.run(ctx); err != nil {
			return nil, err
		}
		// The question may have come in the moment of a switch.
		if f, agree, err := s.findings(ctx); err != nil || agree || time.Since(started) > ownerPatience {
			return f, err
		}
	}
}

func (s *survey) run(ctx context.Context) error {
	s.slots = map[record.SlotID]*hearing{}
	for _, zone := range append(s.app.Zones(), "") {
		for i := range s.app.Slots {
			s.slots[record.SlotID{Zone: zone, Index: i}] = &hearing{spokenFor: s.started}
		}
	}
	for noted := false; ; {
		s.giveUp()
		awaited := s.awaited()
		if err := s.request(ctx, awaited); err != nil || len(awaited) == 0 { // the last says that we are done
			return err
		}
		if !noted && s.heard && time.Since(s.started) > slowAnswer {
			fmt.Fprintln(s.notes, "cep: waiting for an answer from", listSome(awaited))
			noted = true
		}
		if err := s.listen(ctx); err != nil {
			return err
		}
	}
}

func (h *hearing) isAwaited() bool { return h.answer == nil && h.fault == "" }

func (s *survey) awaited() []record.SlotID {
	all := slices.SortedFunc(maps.Keys(s.slots), record.SlotID.Compare)
	return slices.DeleteFunc(all, func(id record.SlotID) bool { return !s.slots[id].isAwaited() })
}

func (s *survey) giveUp() {
	for _, h := range s.slots {
		switch {
		case !h.isAwaited():
		case time.Since(h.spokenFor) > ownerPatience:
			h.fault = "no node that takes questions owns it; see `cep status`"
		case time.Since(s.started) > answerPatience:
			h.fault = fmt.Sprintf("its owner has been busy for %v; see `cep status`", answerPatience)
		}
	}
}

func (s *survey) request(ctx context.Context, slots []record.SlotID) error {
	r := &record.Request{Application: s.app.ID, ID: s.id, Question: s.question}
	for _, id := range slots {
		r.Wants = append(r.Wants, record.Want{Slot: id, Offset: len(s.slots[id].data)})
	}
	return s.line.Send(ctx, record.Pack(r))
}

var errAskAgain = errors.New("it is time to ask again")

// listen takes replies until it is time to ask again, or nothing is awaited.
func (s *survey) listen(ctx context.Context) error {
	waiting, stop := context.WithTimeoutCause(ctx, askAgain, errAskAgain)
	defer stop()
	for len(s.awaited()) > 0 {
		data, err := s.line.Next(waiting)
		if errors.Is(err, errAskAgain) {
			return nil
		} else if err != nil {
			return err
		}
		if reply, err := record.Unpack[record.Reply](data); err == nil && reply.ID == s.id {
			if err := s.take(ctx, reply); err != nil {
				return err
			}
		}
	}
	return nil
}

// take asks at once for the rest of what a node had no room for.
func (s *survey) take(ctx context.Context, reply *record.Reply) error {
	s.heard = true
	var gained int
	var rest []record.SlotID
	for _, piece := range reply.Pieces {
		h := s.slots[piece.Slot]
		if h == nil || !h.isAwaited() {
			continue
		}
		gained += h.add(piece)
		if h.isAwaited() {
			rest = append(rest, piece.Slot)
		} else if h.answer != nil && h.answer.Version > s.version {
			if err := s.narrow(ctx, h.answer.Version); err != nil {
				return err
			}
		}
	}
	rest = slices.DeleteFunc(rest, func(id record.SlotID) bool { return s.slots[id] == nil })
	if gained == 0 || len(rest) == 0 {
		return nil
	}
	return s.request(ctx, rest)
}

// add returns how many bytes of a piece were new.
func (h *hearing) add(p record.Piece) int {
	h.spokenFor = time.Now()
	if len(p.Data) == 0 {
		return 0
	}
	if p.Answer != h.from {
		h.from, h.data = p.Answer, nil
	}
	if p.Offset != len(h.data) {
		return 0
	}
	h.data = append(h.data, p.Data...)
	if len(h.data) < min(p.Size, 2*record.MaxAnswer) {
		return len(p.Data)
	}
	switch answer, err := record.Unpack[record.Answer](h.data); {
	case err != nil:
		h.fault = "its answer cannot be read; use the release of cep that the nodes run"
	case answer.Failure != "":
		h.fault = answer.Failure
	default:
		h.answer = answer
	}
	h.data = nil
	return len(p.Data)
}

// narrow awaits just the slots that a version uses. A zone that only others name may have no node.
func (s *survey) narrow(ctx context.Context, version int) error {
	v, err := s.app.Version(ctx, version)
	if err != nil {
		return err
	}
	used := map[record.SlotID]*hearing{}
	for _, id := range record.SlotsOf(s.app.Slots, v.Program) {
		used[id] = s.slots[id]
		if used[id] == nil {
			used[id] = &hearing{spokenFor: time.Now()}
		}
	}
	s.version, s.slots = version, used
	return nil
}

func (s *survey) findings(ctx context.Context) (f *findings, agree bool, err error) {
	if !s.heard {
		return nil, false, fmt.Errorf("no node of %s answered within %v: none is running, or they are of the first release, which takes no questions; see `cep status`",
			s.app.Name, ownerPatience)
	}
	f, agree = &findings{faults: map[record.SlotID]string{}}, true
	for _, id := range slices.SortedFunc(maps.Keys(s.slots), record.SlotID.Compare) {
		switch h := s.slots[id]; {
		case h.answer == nil:
			f.faults[id] = h.fault
		case h.answer.Version == s.version:
			f.answers = append(f.answers, h.answer)
		case h.answer.Version > 0: // else it has not begun, and has nothing
			f.faults[id], agree = fmt.Sprintf("it has yet to switch to version %d; ask again", s.version), false
		}
	}
	if s.version == 0 {
		s.version = s.app.Latest()
	}
	f.version, err = s.app.Version(ctx, s.version)
	return f, agree, err
}

// missing names the slots that gave no answer, and says why. It is nil if all did.
func (f *findings) missing() error {
	var faults []string
	slots := map[string][]record.SlotID{}
	for _, id := range slices.SortedFunc(maps.Keys(f.faults), record.SlotID.Compare) {
		fault := f.faults[id]
		slots[fault] = append(slots[fault], id)
		if len(slots[fault]) == 1 {
			faults = append(faults, fault)
		}
	}
	if len(faults) == 0 {
		return nil
	}
	for i, fault := range faults {
		faults[i] = fmt.Sprintf("%s (%s)", listSome(slots[fault]), fault)
	}
	return errors.New("no answer from " + strings.Join(faults, ", nor from "))
}

// listSome names the first few of some things, and counts the rest.
func listSome[T any](all []T) string {
	var names []string
	for _, one := range all[:min(len(all), maxNamed)] {
		names = append(names, fmt.Sprint(one))
	}
	if len(all) > maxNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(all)-maxNamed)
	}
	return strings.Join(names, ", ")
}
