package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/internal/spell"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/recall"
)

// An Edit is the step from one program to another, and says what becomes of each part of the state.
//
// Rules, states, tables and events are paired by name or by `@was`, and a rule's windows by their names. A part is kept
// if all that the new program reads of it can be had from what the old one stored. Otherwise it is reset, and it alone.
// An Edit only decides. [Edit.At] does the work, on records, so it is the same for a deploy and for a file.
type Edit struct {
	Old, Next *Program
	// Changes has an entry for each owner of the next program, and then for each that is removed.
	Changes []Change

	options EditOptions
	types   []int             // for each old type, the next one's index or -1
	events  map[int]eventEdit // by the next type
	rules   map[network.Fingerprint]*ruleEdit
	states  map[network.Fingerprint]*stateEdit
	tables  map[network.Fingerprint]*tableEdit
}

// EditOptions say what an edit loses that it need not.
type EditOptions struct {
	// Reset names rules, states and tables that are lost on purpose: those of the next program, which start empty,
	// and those that it removes.
	Reset []string
	// InPlace is for a deploy, in which each slot has only its own sessions to go on from.
	// What is to run on other slots is then reset.
	InPlace bool
}

// An Owner is a rule, a state or a table.
type Owner struct{ Kind, Name string }

func (o Owner) String() string { return o.Kind + " " + o.Name }

// A PartName names one thing that an owner's sessions keep. A state and a table have one part, with no name of its own.
type PartName struct {
	Owner
	Part string // "attempts", "window w", "when", "throttle" or "every"
}

// A Change is what an edit does to one owner.
type Change struct {
	Owner
	Was            string // its name in the old program, if that is another
	IsNew, Removed bool
	Losses         []Loss
	KeepsSome      bool // of its old parts
}

// A Loss is a part of the old program whose state does not outlive an edit.
type Loss struct {
	PartName        // as the old program has it
	Dropped  bool   // the next program has no such part; else it is reset
	Cause    string // what has changed
	Asked    bool   // by [EditOptions.Reset]
}

var (
	errAsked = errors.New("--reset names it")
	errMoved = errors.New("it moves to other slots, since its zone has changed or it shares a state in another way")
)

// NewEdit compares two programs. It fails if a name to reset is neither in the next one nor removed by it.
func NewEdit(old, next *Program, o EditOptions) (*Edit, error) {
	e := &Edit{
		Old: old, Next: next, options: o, types: slices.Repeat([]int{-1}, len(old.Net.Types)), events: map[int]eventEdit{},
		rules: map[network.Fingerprint]*ruleEdit{}, states: map[network.Fingerprint]*stateEdit{}, tables: map[network.Fingerprint]*tableEdit{},
	}
	for i, before := range pair(namesOfTypes(old.Net), namesOfTypes(next.Net)) {
		if before >= 0 {
			e.types[before], e.events[i] = i, e.compareEvents(old.Net.Types[before], next.Net.Types[i])
		}
	}
	removed := slices.Concat(
		e.compare("rule", namesOfRules, e.compareRules, func(i int) []string { return old.rules[i].partNames() }),
		e.compare("state", namesOfStates, e.compareStates, old.partsOfState),
		e.compare("table", namesOfTables, e.compareTables, func(int) []string { return []string{""} }),
	)
	for i, c := range removed {
		if c.Kind == "table" && slices.ContainsFunc(next.Net.Tables, func(t *network.Table) bool { return t.Name == c.Name && !t.Fixed }) {
			removed[i].Removed, c.Losses[0].Cause = false, "no rule reads it any more"
		}
	}
	for _, name := range o.Reset {
		isRemoved := giveUp(removed, name)
		if !isRemoved && !next.owns(name) {
			return nil, fmt.Errorf("--reset %s: the new program has no rule, state or live table of that name, and removes none", name)
		}
	}
	e.Changes = append(e.Changes, removed...)
	return e, nil
}

// giveUp notes that what is removed under a name is lost on purpose, and reports whether anything is.
func giveUp(removed []Change, name string) (found bool) {
	for _, c := range removed {
		if c.Name == name {
			for i := range c.Losses {
				c.Losses[i].Asked = true
			}
			found = true
		}
	}
	return found
}

// owns reports whether the program has a rule, a state or a live table of that name.
func (p *Program) owns(name string) bool {
	return slices.ContainsFunc(p.Owners(), func(o Owner) bool { return o.Name == name })
}

// Owned returns those of some names that the program's rules, states and live tables have.
func (p *Program) Owned(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !p.owns(name) })
}

// Losers returns the old program's owners that lose any part.
func (e *Edit) Losers() (owners []Owner) {
	for _, c := range e.Changes {
		if len(c.Losses) > 0 {
			owners = append(owners, c.Losses[0].Owner)
		}
	}
	return owners
}

// compare notes the changes of all the next program's owners of one kind, and returns those of the ones that are removed.
func (e *Edit) compare(kind string, list func(*network.Network) []names, compare func(c *Change, old, next int), parts func(old int) []string) (removed []Change) {
	old, next := list(e.Old.Net), list(e.Next.Net)
	for i, before := range pair(old, next) {
		c := Change{Owner: Owner{kind, next[i].name}, IsNew: before < 0}
		if before >= 0 {
			if old[before].name != c.Name {
				c.Was = old[before].name
			}
			compare(&c, before, i)
			old[before] = names{}
		}
		if c.Name != "" {
			e.Changes = append(e.Changes, c)
		}
	}
	for i, o := range old {
		if o.name == "" { // it has been paired, or keeps no state
			continue
		}
		c := Change{Owner: Owner{kind, o.name}, Removed: true}
		for _, part := range parts(i) {
			c.drop(part)
		}
		removed = append(removed, c)
	}
	return removed
}

func (c *Change) oldPart(part string) PartName {
	if c.Was != "" {
		return PartName{Owner{c.Kind, c.Was}, part}
	}
	return PartName{c.Owner, part}
}

func (c *Change) drop(part string) {
	c.Losses = append(c.Losses, Loss{PartName: c.oldPart(part), Dropped: true, Cause: "the program no longer has it"})
}

// keeps notes that a part is kept, unless there is a cause for a reset, and reports which.
func (c *Change) keeps(part string, cause error) bool {
	if cause == nil {
		c.KeepsSome = true
		return true
	}
	c.Losses = append(c.Losses, Loss{PartName: c.oldPart(part), Cause: cause.Error(), Asked: errors.Is(cause, errAsked)})
	return false
}

// compareOwners returns why an owner loses all its sessions, if it does. A plan is nil for one that is on every slot.
func (e *Edit) compareOwners(c *Change, oldKey, nextKey []value.Field, old, next *network.RulePlan) error {
	sameKey := slices.EqualFunc(oldKey, nextKey, func(a, b value.Field) bool { return a.Name == b.Name && a.Type.Kind == b.Type.Kind })
	switch {
	case slices.Contains(e.options.Reset, c.Name):
		return errAsked
	case !sameKey:
		return fmt.Errorf("its key has changed from %s to %s", spellKey(oldKey), spellKey(nextKey))
	case e.options.InPlace && old != nil && next != nil && (old.Zone != next.Zone || old.Pinned != next.Pinned && len(oldKey) > 0):
		return errMoved
	}
	return nil
}

func spellKey(key []value.Field) string {
	if len(key) == 0 {
		return "none"
	}
	parts := make([]string, len(key))
	for i, field := range key {
		parts[i] = field.Name + ": " + field.Type.WithOptional(false).String()
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// compareTypes returns why the events that two sources take, or two tables, are not the same ones under the same keys.
func (e *Edit) compareTypes(old, next int, oldKey, nextKey []int) error {
	before, after := e.Old.Net.Types[old], e.Next.Net.Types[next]
	if e.types[old] != next {
		return fmt.Errorf("it took %s, and now takes %s", before.Name, after.Name)
	}
	if from, to := spell.FieldNames(before, oldKey), spell.FieldNames(after, nextKey); !slices.Equal(from, to) {
		return fmt.Errorf("the key of its %s has changed from (%s) to (%s)", after.Name, strings.Join(from, ", "), strings.Join(to, ", "))
	}
	return nil
}

// A stateEdit is a state that is kept.
type stateEdit struct {
	old, next int
	convert   recall.Converter
}

func (e *Edit) compareStates(c *Change, old, next int) {
	before, after := e.Old.Net.States[old], e.Next.Net.States[next]
	cause := e.compareOwners(c, before.Key, after.Key, e.Old.planOfState(old), e.Next.planOfState(next))
	convert, fits := recall.Conversion(before.Type, after.Type)
	switch {
	case e.Old.planOfState(old) != nil && e.Next.planOfState(next) == nil:
		cause = errors.New("no rule uses it any more")
	case cause == nil && !fits:
		cause = recall.TypeChange("its value", before.Type, after.Type)
	}
	if e.Old.planOfState(old) == nil { // it has never held anything
		c.KeepsSome = true
	} else if c.keeps("", cause) {
		e.states[e.Old.Net.StatePrints[old]] = &stateEdit{old, next, convert}
	}
}

// partsOfState returns a state's one part, or none if no rule uses it, since it has then never held anything.
func (p *Program) partsOfState(state int) []string {
	if p.planOfState(state) == nil {
		return nil
	}
	return []string{""}
}

// planOfState returns that of a rule which uses a state, and so says where it is kept, or nil.
func (p *Program) planOfState(state int) *network.RulePlan {
	if user := slices.IndexFunc(p.Net.Plans, func(plan *network.RulePlan) bool { return slices.Contains(plan.States, state) }); user >= 0 {
		return p.Net.Plans[user]
	}
	return nil
}

// A tableEdit is a table that is kept.
type tableEdit struct {
	old, next int
	events    *recall.Events
}

func (e *Edit) compareTables(c *Change, old, next int) {
	before, after := e.Old.tables[old], e.Next.tables[next]
	events := recall.NewEvents(e.Old.Net.Program, before.typ, after.typ, nil)
	for field, column := range before.fields.Columns() {
		events.Stored(field, column)
	}
	cause := e.compareOwners(c, before.keyFields, after.keyFields, nil, nil)
	if cause == nil {
		cause = e.compareTypes(before.Type, after.Type, nil, nil)
	}
	if cause == nil && before.ByNetwork != after.ByNetwork {
		cause = errors.New("its key has changed between a network and a text")
	}
	for field := range after.wanted.Columns() {
		if cause == nil {
			cause = events.Need(field)
		}
	}
	for field := range after.fields.Columns() {
		_ = events.Need(field) // one that no rule reads is no reason to lose the rows, and is missing if it cannot be had
	}
	if c.keeps("", cause) {
		e.tables[e.Old.Net.TablePrints[old]] = &tableEdit{old, next, events}
	}
}
