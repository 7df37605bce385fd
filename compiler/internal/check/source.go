package check

import (
	"slices"

	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
)

// A source is a place in a rule at which events come in.
type source struct {
	decl  *ast.Source
	index int
	out   *network.Source
	event *event // nil if its type has a mistake
	role  role
	step  *step // that it belongs to or, if it is a `no`, that it follows

	gap   *ast.Gap  // its own, or that of the brackets around it
	words *ast.Step // the `then no` of a guard

	bound    bool // the clauses that are being checked can use its name
	many     bool // it stands for a collection in them, since it or a group around it repeats
	optional bool // a match may lack its event
	readsNow bool // its filter does
}

type role uint8

const (
	stepRole role = iota
	noRole
	unlessRole
	windowRole
)

func (s *source) isGuard() bool { return s.role == noRole || s.role == unlessRole }

func (s *source) isCollection() bool {
	return s.role == windowRole || s.decl.Window != nil || s.many
}

func (s *source) record() *value.Type {
	if s.event == nil {
		return nil
	}
	return s.event.out.Record
}

// spell shows how to name one of its fields in its own filter.
func (s *source) spell(field string) string {
	if s.out.Name == "" {
		return "e: " + s.decl.Type.Text + "(e." + field + " …)"
	}
	return s.out.Name + "." + field
}

// spellOutside shows how to name one of its fields in the rest of the rule.
func (s *source) spellOutside(field string, inAggregate bool) string {
	name, naming := s.out.Name, ""
	if name == "" {
		name, naming = "e", "`, after naming the source `e: "+s.decl.Type.Text
	}
	if s.isCollection() && !inAggregate {
		name = "last(" + name + ")"
	}
	return name + "." + field + naming
}

// declareSources numbers the rule's sources and finds their types. It reports whether there is room for them all.
func (r *rule) declareSources() bool {
	for _, clause := range r.decl.Clauses {
		switch cl := clause.(type) {
		case *ast.Step:
			r.declareStep(&r.whole, cl, enclosure{})
		case *ast.Unless:
			r.unless = append(r.unless, r.declareGuards(unlessRole, cl.Sources, nil)...)
		case *ast.With:
			r.addSource(windowRole, cl.Source, nil)
		}
	}
	if len(r.sources) > network.MaxSources {
		r.report(diag.TooLarge, r.sources[network.MaxSources].decl.Type, "a rule may have at most %d sources", network.MaxSources).
			Helpf("use a repetition, or split it into rules that read each other's events")
		return false
	}
	return r.checkGroups()
}

// addSource declares a source, at which a step takes events if one is given.
func (r *rule) addSource(role role, decl *ast.Source, taker *step) *source {
	src := &source{decl: decl, index: len(r.sources), out: &network.Source{}, role: role, many: isMany(decl.Repeat)}
	r.sources = append(r.sources, src)
	r.out.Sources = append(r.out.Sources, src.out)
	if taker != nil {
		taker.take(src)
	}
	r.checkHasRepetition(decl)
	if decl.Name != nil {
		src.out.Name = decl.Name.Text
		r.nameSource(src)
	}
	e := r.eventOf(decl)
	if e == nil {
		return src
	}
	e.read, e.reader = true, r
	e.feed(&r.entity, diag.Span{})
	src.out.Shared = e.replicated && role == windowRole && taker == nil && decl.Key == nil
	if r.resolve(e, decl.Type.Span) {
		src.event, src.out.Type = e, e.index
	}
	return src
}

// eventOf returns the type of a source, or nil.
func (r *rule) eventOf(decl *ast.Source) *event {
	word := decl.Type.Text
	if _, known := r.events.lookup(word); known || decl.Filter == nil || !slices.Contains([]string{"next", "any", "no"}, word) {
		return r.eventNamed(decl.Type)
	}
	r.unknown(diag.UnknownType, decl.Type, "there is no event type `%s` for these brackets to filter", word).
		Helpf("if they hold a group, put a space before them: `%s (…)`", word)
	return nil
}

// nameSource declares a source's name. That of a guard is good only in its own filter, so guards may share one.
func (r *rule) nameSource(src *source) {
	if first, taken := r.named.lookup(src.out.Name); !taken || !first.isGuard() || !src.isGuard() {
		r.named.add(r.checker, src.decl.Name, src)
	}
}

func (r *rule) sourceOf(decl *ast.Source) *source {
	return r.sources[slices.IndexFunc(r.sources, func(s *source) bool { return s.decl == decl })]
}

func (r *rule) filter(src *source) {
	if w := src.decl.Window; w != nil && w.Kind.Text == "latest" && src.event != nil {
		r.indexFields(w.Span, src.event)
	}
	if src.decl.Filter == nil {
		return
	}
	s := r.scope()
	s.source, s.this = src, src.event
	if src.event != nil {
		r.indexFields(src.decl.Span, src.event)
	}
	src.out.Filter = s.test(src.decl.Filter, "a filter")
	src.readsNow = s.reads.now
}
