package story

import (
	"maps"
	"slices"

	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/stdlib"
)

// A Question says which story is wanted.
type Question struct {
	Rule int
	Key  *string // as JSON, or its parts with commas between them; nil for all
	At   *int64  // only the episodes under way at this time, or else the nearest; nil for all
}

// A Listener makes a story of the notes of an engine that runs on one thread.
type Listener struct {
	question Question
	library  *stdlib.Library
	place    func(engine.Position) string
	version

	sessions map[key]*session
	swept    int      // how many the last sweep left
	entries  int      // of events into windows, since that
	now      int64    // of the rule's last note
	firing   *Episode // to which the notes of a firing belong
	made     int      // episodes and events

	// These hold the events of one run of the engine.
	heard   map[eventID]*hearing
	emitted map[*value.Value]string // the rule that emitted it
	derived []engine.Event

	selection

	// These are for the summary.
	results, unknowns, rejected int
	offered, taken              map[string]int // events, by their type's name
	stops                       stops
	otherKeys                   []string
	resumed                     []string // what is to be said of each time that it went on from a stored state
}

// A version is the rule as one version of the program has it.
type version struct {
	net     *network.Network
	index   int
	rule    *network.Rule
	feeders []feeder

	compiler *eval.Compiler // for the parts of filters that look at the event alone
	env      eval.Env
	compiled map[*network.Expr]eval.Func
	spelled  map[*network.Expr]string
}

// A session is what the listener keeps for one key.
type session struct {
	key       key
	attempts  map[engine.AttemptID]*Episode
	windows   []window   // by source
	fired     int64      // when its trigger's window or its `every` last did
	condition *Episode   // while it is true
	unknown   bool       // the condition's last test could not tell
	carried   []*Episode // those that were under way before a deploy, until the engine has said which still are
}

// NewListener returns a listener that has heard nothing. Place names the row at a position.
func NewListener(net *network.Network, library *stdlib.Library, q Question, place func(engine.Position) string) *Listener {
	l := &Listener{
		question: q, library: library, place: place, selection: newSelection(q),
		sessions: map[key]*session{}, heard: map[eventID]*hearing{}, emitted: map[*value.Value]string{},
		offered: map[string]int{}, taken: map[string]int{}, stops: stops{},
	}
	l.turnTo(net, q.Rule)
	return l
}

// turnTo makes a rule of a program the one that is listened to.
func (l *Listener) turnTo(net *network.Network, rule int) {
	l.version = version{
		net: net, index: rule, rule: net.Rules[rule], feeders: feedersOf(net, rule),
		compiler: eval.NewCompiler(net.Program, l.library), compiled: map[*network.Expr]eval.Func{}, spelled: map[*network.Expr]string{},
	}
}

// Reads reports whether the rule names a type, so that the listener wants all events of it, whole.
func (l *Listener) Reads(typ int) bool {
	return slices.ContainsFunc(l.rule.Sources, func(s *network.Source) bool { return s.Type == typ })
}

// Hear takes one note.
func (l *Listener) Hear(n engine.Note) {
	if n.Kind == engine.Emitted && l.Reads(n.Result.Type) {
		l.emitted[&n.Result.Fields[0]] = "from rule " + l.net.Rules[n.Rule].Name
		l.derived = append(l.derived, engine.Event{Time: n.Time, Type: n.Result.Type, Fields: n.Result.Fields})
	}
	if n.Rule != l.index {
		return
	}
	l.now = n.Time
	if n.Kind == engine.Entered && l.rule.Sources[n.Source].Shared {
		l.enter(l.session(key{}), n)
		return
	}
	if !l.asked(n.Key) {
		return
	}
	switch s := l.session(keyOf(n.Key)); n.Kind {
	case engine.Unfit:
		l.hearUnfit(n)
	case engine.Entered:
		l.enter(s, n)
	case engine.Held:
		l.hearHeld(s, n)
	case engine.BecameTrue, engine.BecameFalse, engine.StayedTrue, engine.StayedFalse, engine.Unknown:
		l.hearCondition(s, n)
	case engine.Refused, engine.Throttled, engine.Acted:
		l.hearVerdict(s, n)
	case engine.Emitted:
		l.results++
		l.firing.add(Line{Time: n.Time, Text: "emitted " + l.show(n.Result.Type, n.Result.Fields), IsResult: true})
	default:
		l.hearAttempt(s, n)
	}
}

// Ran ends one run of the engine, whose input was these events.
func (l *Listener) Ran(events []engine.Event) {
	for _, list := range [][]engine.Event{events, l.derived} {
		for i := range list {
			l.account(&list[i])
		}
	}
	clear(l.heard)
	clear(l.emitted)
	l.derived = l.derived[:0]
	if len(l.sessions) > 2*l.swept || l.entries > maxHeld/2 {
		l.sweep()
	}
}

// sweep drops the sessions in which nothing is under way any more.
func (l *Listener) sweep() {
	maps.DeleteFunc(l.sessions, func(_ key, s *session) bool {
		isIdle := len(s.attempts) == 0 && s.condition == nil
		for source := range s.windows {
			l.slide(s, source)
			isIdle = isIdle && len(s.windows[source].events) == 0
		}
		return isIdle
	})
	l.cutWindows()
	l.swept, l.entries = len(l.sessions), 0
}

func (l *Listener) session(k key) *session {
	if l.sessions[k] == nil {
		l.sessions[k] = &session{key: k, attempts: map[engine.AttemptID]*Episode{}, windows: make([]window, len(l.rule.Sources)), fired: -never}
	}
	return l.sessions[k]
}

func (l *Listener) begin(k key, subject string, time int64) *Episode {
	l.made++
	return &Episode{
		Subject: subject, Outcome: Waiting, Start: time, End: time, Deadline: never,
		key: k, number: l.made, room: l.linesAllowed(),
	}
}

func (l *Listener) linesAllowed() int {
	if l.at != nil && (l.question.Key != nil || len(l.rule.Key) == 0) {
		return maxLinesAtOne
	}
	return maxLines
}

// An eventID tells an input event by its position, and an emitted one by the address of its fields.
type eventID struct {
	pos    engine.Position
	fields *value.Value
}

func (l *Listener) idOf(e *engine.Event) eventID {
	if _, derived := l.emitted[&e.Fields[0]]; derived {
		return eventID{fields: &e.Fields[0]}
	}
	return eventID{pos: e.Pos}
}

// A hearing is what the notes of one run have said of an event.
type hearing struct {
	event   *Event   // nil until a line needs it
	usedBy  []key    // whose trigger had a use for it
	entered []int    // the sources whose windows took it
	misfits []misfit // with the tests that only the engine can make
}

func (l *Listener) hearingOf(e *engine.Event) *hearing {
	id := l.idOf(e)
	if l.heard[id] == nil {
		l.heard[id] = new(hearing)
	}
	return l.heard[id]
}

// event returns the one Event that stands for e.
func (l *Listener) event(e *engine.Event) *Event {
	h := l.hearingOf(e)
	if h.event == nil {
		place, derived := l.emitted[&e.Fields[0]]
		if !derived {
			place = shown(l.place(e.Pos))
		}
		l.made++
		h.event = &Event{Time: e.Time, Place: place, Text: l.show(e.Type, e.Fields), number: l.made}
	}
	return h.event
}

// use returns the event of a note, and records that the trigger had a use for it under a key.
func (l *Listener) use(k key, n engine.Note) *Event {
	if h := l.hearingOf(n.Event); !slices.Contains(h.usedBy, k) {
		h.usedBy = append(h.usedBy, k)
	}
	return l.event(n.Event)
}
