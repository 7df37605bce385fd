package check

import (
	"slices"
	"time"

	"cep/compiler/network"
	"cep/internal/phrase"
	"cep/internal/zone"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
)

// A windowForm is how one kind of window is written.
type windowForm struct {
	kind        network.WindowKind
	least, most int // arguments
	example     string
}

var (
	windowForms = map[string]windowForm{
		"sliding":  {network.Sliding, 1, 1, "sliding(5m)"},
		"last":     {network.Last, 1, 1, "last(10)"},
		"tumbling": {network.Tumbling, 1, 2, `tumbling(1h)` + "` or `" + `tumbling(1d, "Europe/Rome")`},
		"hopping":  {network.Hopping, 2, 2, "hopping(1h, 10m)"},
		"session":  {network.Session, 1, 1, "session(30m)"},
		"prior":    {network.Prior, 1, 1, "prior(7d)"},
		"latest":   {network.Latest, 2, maxFields, "latest(FIELD, 1h)` or `latest(FIELD, OTHER, 1h)"},
	}
	triggerWindows = []string{"sliding", "last", "tumbling", "hopping", "session", "latest"}
	withWindows    = []string{"sliding", "last", "tumbling", "prior", "latest"}
)

// window checks the source of a `with` or of a window trigger, which may have the given kinds of window.
func (r *rule) window(src *source, kinds []string) {
	decl := src.decl
	switch {
	case decl.Window == nil:
		r.report(diag.Unbounded, decl.Type, "`with` needs a window, to say which events it holds").Helpf("add `over sliding(5m)`")
	case decl.Repeat != nil:
		r.report(diag.BadWindow, decl.Repeat, "a source with a window cannot repeat").Helpf("test its size with `where count(…) >= N`")
	case decl.Gap != nil:
		r.report(diag.BadWindow, decl.Gap, "a source with a window cannot have a `gap`").Helpf("`session(GAP)` holds events that are close together")
	case decl.Name == nil && src.step == nil && r.when == nil:
		r.report(diag.Incomplete, decl.Type, "this collection has no name, so nothing can read it").Helpf("write `with w: %s …`", decl.Type.Text)
	default:
		if r.isWindow(decl.Window, kinds) {
			src.out.Window = r.windowOf(src)
		}
	}
	r.filter(src)
	src.bound = true
}

// isWindow reports whether a window is of one of the kinds, and has as many arguments as that takes.
func (r *rule) isWindow(w *ast.Window, kinds []string) bool {
	name := w.Kind.Text
	form, known := windowForms[name]
	switch {
	case !known:
		r.report(diag.BadWindow, w.Kind, "there is no window `%s`", name).Helpf("the windows here are %s", listing(kinds)).Suggest(name, kinds)
	case !slices.Contains(kinds, name) && form.kind == network.Prior:
		r.report(diag.BadWindow, w.Kind, "`prior` cannot be a trigger: it holds what came before the trigger").
			Helpf("write `on e: Type`, and then `with before: Type over prior(…)`")
	case !slices.Contains(kinds, name):
		r.report(diag.BadWindow, w.Kind, "`with` cannot take a `%s` window", name).
			Helpf("it takes %s; `%s` is a trigger, after `on`", listing(kinds), name)
	case form.kind == network.Hopping && len(w.Args) == 3:
		r.refuseThird(w, "a length and a step")
	case form.kind == network.Tumbling && len(w.Args) == 3:
		r.refuseThird(w, "a length and a zone")
	case len(w.Args) < form.least || len(w.Args) > form.most:
		r.report(diag.BadWindow, w.Kind, "`%s` does not take %s", name, phrase.Count(len(w.Args), "argument")).Helpf("write `%s`", form.example)
	case w.Offset != nil && form.kind != network.Tumbling && form.kind != network.Hopping:
		r.report(diag.BadWindow, w.Offset, "`%s` has no fixed edges for an `offset` to move", name).
			Helpf("remove it, or write `tumbling(1d) offset %s`; `hopping` takes one too", quoted(w.Offset))
	default:
		return true
	}
	return false
}

// refuseThird explains a third argument of `tumbling` or `hopping`, which is meant as an offset or a zone.
func (r *rule) refuseThird(w *ast.Window, takes string) {
	d := r.report(diag.BadWindow, w.Args[2], "`%s` takes only %s", w.Kind.Text, takes).
		Helpf("to start the spans later, write `%s(%s, %s) offset %s`", w.Kind.Text, quoted(w.Args[0]), quoted(w.Args[1]), quoted(w.Args[2]))
	if third := r.constantScope("a window's argument").expr(w.Args[2]); third == nil || third.Type.Kind != value.Duration {
		d.Helpf("only `tumbling` has a zone, as in `tumbling(1d, \"Europe/Rome\")`; `offset 5h` after either window starts its spans later")
	}
}

func (r *rule) windowOf(src *source) *network.Window {
	w := src.decl.Window
	out, length := &network.Window{Kind: windowForms[w.Kind.Text].kind}, "the length of `"+w.Kind.Text+"`"
	switch out.Kind {
	case network.Last:
		out.Size = int64(r.count(w.Args[0], "the size of `last`", 1))
	case network.Session:
		out.Size = r.duration(w.Args[0], length, 0)
	case network.Latest:
		r.latest(out, src)
	case network.Hopping:
		out.Size = r.duration(w.Args[0], length, 1)
		r.hop(out, w)
		out.Offset = r.offset(w.Offset, out.Step)
	default:
		out.Size = r.duration(w.Args[0], length, 1)
		if len(w.Args) == 2 {
			r.calendar(out, w.Args[0], w.Args[1], "tumbling")
		}
		out.Offset = r.offset(w.Offset, out.Size)
	}
	return out
}

// latest checks the fields and the length of that window.
func (r *rule) latest(out *network.Window, src *source) {
	args := src.decl.Window.Args
	if src.event == nil {
		return
	}
	fields, length := args[:len(args)-1], args[len(args)-1]
	if name, ok := length.(*ast.Name); ok && src.record().FieldIndex(name.Text) >= 0 {
		if _, isGlobal := r.globals.lookup(name.Text); !isGlobal {
			r.report(diag.BadWindow, length, "`latest` ends with how long it holds an event that nothing replaces").
				Helpf("write `%s`", latestInOrder(args))
			return
		}
	}
	for _, node := range fields {
		r.addLatest(src, node)
	}
	out.Size = r.duration(length, "the length of `latest`", 1)
}

// latestInOrder spells a `latest` with the names among some arguments first, and then a duration.
func latestInOrder(args []ast.Expr) string {
	fields, length := "", "1h"
	for _, arg := range args {
		if name, ok := arg.(*ast.Name); ok {
			fields += name.Text + ", "
		} else {
			length = quoted(arg)
		}
	}
	return "latest(" + fields + length + ")"
}

func (r *rule) addLatest(src *source, node ast.Expr) {
	name, ok := node.(*ast.Name)
	if !ok {
		r.report(diag.BadWindow, node, "`latest` takes bare names of %s's fields, and then a duration", src.decl.Type.Text).
			Helpf("write `latest(FIELD, 1h)`; for anything else, give the event a computed field")
		return
	}
	switch field := r.fieldOf(src.record(), name); {
	case field < 0:
	case slices.Contains(src.out.Latest, field):
		r.report(diag.BadWindow, name, "`%s` is in this `latest` twice", name.Text).Helpf("remove one")
	case !src.record().Fields[field].Type.Kind.IsScalar():
		r.report(diag.BadWindow, name, "`latest` tells events apart by single values, but `%s` is %s", name.Text, described(src.record().Fields[field].Type)).
			Helpf("give the event a computed field with the part that matters, or with `string(%s)`, and name that", name.Text)
	default:
		src.out.Latest = append(src.out.Latest, field)
	}
}

// offset checks how much later spans start, if that is given. Whole periods make no difference, and are left out.
func (r *rule) offset(node ast.Expr, period int64) int64 {
	if node == nil || period <= 0 {
		return 0
	}
	v, ok := r.constantOf(node, durationType, "`offset`")
	if ok && v.Int() < 0 {
		r.report(diag.BadConstant, node, "`offset` cannot be negative").
			Helpf("the same spans start at `offset %s`", phrase.Duration((v.Int()%period+period)%period))
	}
	return v.Int() % period
}

// everyTrigger checks the trigger `every`.
func (r *rule) everyTrigger(cl *ast.Every) {
	out := &network.Window{Kind: network.Tumbling, Size: r.duration(cl.Duration, "the period of `every`", 1)}
	if out.Size > 0 && out.Size < network.MinPeriod {
		least := phrase.Duration(network.MinPeriod)
		r.report(diag.TooLarge, cl.Duration, "`every` fires with events or without, so its period must be at least %s", least).
			Helpf("write `every %s`, or `on w: Type over tumbling(%s)`, which fires only where there are events", least, quoted(cl.Duration))
	}
	if cl.Zone != nil {
		r.calendar(out, cl.Duration, cl.Zone, "every")
	}
	out.Offset = r.offset(cl.Offset, out.Size)
	r.out.Every = out
	if r.sourceless && len(r.out.Key) > 0 && !r.misshapen {
		r.report(diag.Incomplete, opening(cl), "`every` fires for a key from its first event, and this rule has no events of its own key").
			Helpf("add `with w: Type over sliding(%s)` above it, or write `rule %s global`", quoted(cl.Duration), r.name.Text)
	}
}

func (r *rule) hop(out *network.Window, w *ast.Window) {
	out.Step = r.duration(w.Args[1], "the step of `hopping`", 1)
	if out.Step > 0 && out.Size/out.Step > network.MaxHops {
		r.report(diag.TooLarge, w.Args[1], "each event would be in %d windows, and the limit is %d", out.Size/out.Step, network.MaxHops).
			Helpf("take a longer step, or `sliding(%s)`, which fires as each event enters", quoted(w.Args[0]))
	}
}

// calendar checks the zone of a `tumbling` or an `every`.
func (r *rule) calendar(out *network.Window, length, place ast.Expr, word string) {
	what := "the zone of `" + word + "`"
	given := r.constantScope(what).expr(place)
	if given == nil {
		return
	}
	if given.Type.Kind == value.Duration {
		form := "tumbling(" + quoted(length) + ")"
		if word == "every" {
			form = "every " + quoted(length)
		}
		r.report(diag.BadWindow, place, "what follows the length of `%s` is a time zone, but this is a duration", word).
			Helpf("to start the spans later, write `%s offset %s`", form, quoted(place))
		return
	}
	name, ok := r.constantOf(place, stringType, what)
	if !ok {
		return
	}
	out.Zone = name.Str()
	if _, err := zone.Load(out.Zone); err != nil || out.Zone == "" {
		r.report(diag.BadConstant, place, "unknown time zone %q", shortened(out.Zone)).Helpf("use its IANA name, such as \"Europe/Rome\"")
	} else if out.Size > 0 && out.Size%int64(24*time.Hour) != 0 {
		r.report(diag.BadWindow, length, "a window with a zone is a whole number of calendar days").
			Helpf("write `1d` or `7d`, or remove the zone")
	}
}
