package story

import (
	"slices"
	"strings"

	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/internal/spell"
	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/stdlib"
)

// A Question says which story is wanted.
type Question struct {
	Rule int
	Key  *string // as a message's key, or its parts with commas between them; nil for all
	At   *int64  // only the episodes under way at this time, or else the nearest; nil for all
}

// A Listener makes a story of the notes of an engine that runs on one thread.
type Listener struct {
	Question
	net     *network.Network
	rule    *network.Rule
	library *stdlib.Library
	place   func(engine.Position) string
	tests   [][]test // for each source, the parts of its filter that look at the event alone
	env     eval.Env

	sessions map[string]*session
	firing   *Episode // to which the notes of a firing belong
	made     int
	resumed  []string // what is to be said of each time that it went on from a stored state

	// These hold the events of one run of the engine.
	noted   map[eventID]*Event
	emitted map[*value.Value]string // the rule that emitted it
	derived []engine.Event

	selection
}

type test struct {
	expr  *network.Expr
	holds eval.Test
}

// A session is what the listener keeps for one key.
type session struct {
	key       string
	attempts  map[engine.AttemptID]*Episode
	windows   map[int][]*Event          // by source
	latest    map[int]map[string]*Event // by source, and by the bytes of the fields of its `latest`
	fired     int64                     // when its trigger's window last did
	condition *Episode                  // while it is true
	unknown   bool                      // the condition's last test could not tell
	carried   []*Episode                // those that were under way before a deploy, until the engine has said which still are
}

// NewListener returns a listener that has heard nothing. Place names the row at a position.
func NewListener(net *network.Network, library *stdlib.Library, q Question, place func(engine.Position) string) *Listener {
	l := &Listener{
		Question: q, library: library, place: place,
		sessions: map[string]*session{}, noted: map[eventID]*Event{}, emitted: map[*value.Value]string{},
	}
	l.selection = selection{at: q.At, offered: map[string]int{}, taken: map[string]int{}}
	l.turnTo(net, q.Rule)
	return l
}

// turnTo makes a rule of a program the one that is listened to.
func (l *Listener) turnTo(net *network.Network, rule int) {
	l.net, l.Rule, l.rule, l.tests = net, rule, net.Rules[rule], nil
	compiler := eval.NewCompiler(net.Program, l.library)
	for _, source := range net.Plans[rule].Sources {
		var tests []test
		for _, expr := range net.Alphas[source.Alpha].Tests {
			tests = append(tests, test{expr, compiler.Test(expr)})
		}
		l.tests = append(l.tests, tests)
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
	if n.Rule != l.Rule {
		return
	}
	if n.Kind == engine.Entered && l.rule.Sources[n.Source].Shared {
		l.enter(l.session(nil), n)
		return
	}
	if !l.asked(n.Key) {
		return
	}
	switch s := l.session(n.Key); n.Kind {
	case engine.Entered:
		l.enter(s, n)
	case engine.Held:
		l.hearHeld(s, n)
	case engine.BecameTrue, engine.BecameFalse, engine.Unknown:
		l.hearCondition(s, n)
	case engine.Refused, engine.Throttled, engine.Acted:
		l.hearVerdict(s, n)
	case engine.Emitted:
		l.results++
		l.firing.add(Line{Time: n.Time, Text: "emitted " + l.show(n.Result.Type, n.Result.Fields), Result: true})
	default:
		l.hearAttempt(s, n)
	}
}

// hearVerdict takes the note that says whether a firing acts.
func (l *Listener) hearVerdict(s *session, n engine.Note) {
	if l.rule.When != nil && s.condition == nil {
		if len(l.rule.When.Clear) > 0 {
			l.firing.say(n.Time, "`clear` runs")
			l.tellSets(l.firing, l.rule.When.Clear, n.Time)
		}
		return
	}
	switch {
	case l.rule.When != nil:
		l.firing = s.condition
	case l.rule.OnWindow():
		l.firing, s.fired = l.begin(s, "window", n.Time), n.Time
	case l.rule.Every != nil:
		l.firing = l.begin(s, "period", n.Time)
	}
	e := l.firing
	if l.rule.When == nil || l.rule.When.For > 0 {
		l.tellWindows(e, s, n, n.Kind == engine.Acted)
	}
	if l.rule.Every != nil {
		e.say(n.Time, "`%s` comes round", spell.Every(l.rule.Every))
	}
	switch n.Kind {
	case engine.Refused:
		e.Outcome = Refused
		if l.hasRoom(Refused) {
			e.say(n.Time, "%s", l.refusal(n))
		}
	case engine.Throttled:
		e.Outcome = Throttled
		e.say(n.Time, "`throttle %s` keeps this key quiet until %s", durationText(l.rule.Throttle), timeText(n.Deadline))
	default:
		if e.Outcome == TimedOut {
			l.tellSets(e, l.rule.Sequence.Timeout, n.Time)
		} else {
			e.Outcome = Fired
			l.tellSets(e, l.rule.Actions, n.Time)
		}
	}
	if l.rule.When == nil {
		l.keep(e)
	}
	if l.rule.Sequence != nil && n.Kind != engine.Refused {
		l.useUp(s, e, n.Time)
	}
}

func (l *Listener) tellSets(e *Episode, actions []network.Action, time int64) {
	for _, a := range actions {
		switch {
		case a.Each != nil:
			e.say(time, "it runs `%s`", shorten(l.spellAction(a)))
		case a.Type < 0:
			e.add(Line{Time: time, Text: l.spellAction(a), Result: true})
		}
	}
}

// spellAction leaves out the fields of an emit, which the lines of its events show.
func (l *Listener) spellAction(a network.Action) string {
	switch {
	case a.Type >= 0:
		return "emit " + l.net.Types[a.Type].Name
	case a.Each == nil:
		return "set " + l.net.States[a.State].Name + " = " + l.spell(a.Value)
	}
	body := make([]string, len(a.Body))
	for i, inner := range a.Body {
		body[i] = l.spellAction(inner)
	}
	return spell.Each(l.net.Program, l.rule, a) + " { " + strings.Join(body, "  ") + " }"
}

// asked reports whether the question is about a key. It notes a few that it is not about, to suggest them.
func (l *Listener) asked(key []value.Value) bool {
	if l.Key == nil {
		return true
	}
	parts := make([]string, len(key))
	for i, part := range key {
		parts[i] = value.Text(part)
	}
	text := strings.Join(parts, ",")
	if text == *l.Key || keyJSON(key) == *l.Key {
		return true
	}
	if len(l.otherKeys) < 5 && !slices.Contains(l.otherKeys, keyJSON(key)) {
		l.otherKeys = append(l.otherKeys, keyJSON(key))
	}
	return false
}

func keyJSON(key []value.Value) string {
	if len(key) == 1 {
		return string(value.AppendJSON(nil, key[0], nil))
	}
	return engine.KeyText(key)
}

func (l *Listener) session(key []value.Value) *session {
	text := keyJSON(key)
	if l.sessions[text] == nil {
		l.sessions[text] = &session{
			key: text, attempts: map[engine.AttemptID]*Episode{}, windows: map[int][]*Event{}, fired: -never,
			latest: map[int]map[string]*Event{},
		}
	}
	return l.sessions[text]
}

func (l *Listener) begin(s *session, subject string, time int64) *Episode {
	l.made++
	return &Episode{Subject: subject, Outcome: Waiting, Start: time, End: time, Deadline: never, key: s.key, number: l.made}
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

// event returns the one Event that stands for e.
func (l *Listener) event(e *engine.Event) *Event {
	id := l.idOf(e)
	if l.noted[id] == nil {
		place, derived := l.emitted[id.fields]
		if !derived {
			place = l.place(e.Pos)
		}
		l.noted[id] = &Event{Time: e.Time, Place: place, Text: l.show(e.Type, e.Fields)}
	}
	return l.noted[id]
}

// show spells an event. Of one that is too long it keeps the fields that rules read, since those explain the story.
func (l *Listener) show(typ int, fields []value.Value) string {
	t := l.net.Types[typ]
	whole := t.Name + " " + string(value.AppendJSON(nil, value.OfRecord(fields), t.Record))
	if len(whole) <= maxShown || !slices.Contains(l.net.Read[typ], true) || !slices.Contains(l.net.Read[typ], false) {
		return shorten(whole)
	}
	text := []byte(t.Name + " {")
	for i, field := range t.Record.Fields {
		if l.net.Read[typ][i] {
			text = append(value.AppendJSON(append(text, `"`+field.Name+`":`...), fields[i], field.Type), ',')
		}
	}
	return shorten(string(text) + "…}")
}

func (l *Listener) spell(e *network.Expr) string {
	return shorten(spell.Expr(l.net.Program, l.rule, e))
}

// label returns a source's name, or its type's if it has none.
func (l *Listener) label(source int) string {
	if s := l.rule.Sources[source]; s.Name != "" {
		return s.Name
	}
	return l.net.Types[l.rule.Sources[source].Type].Name
}

func (l *Listener) sourceName(source int) string { return "`" + l.label(source) + "`" }
