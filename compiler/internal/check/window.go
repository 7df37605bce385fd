package check

import (
	"slices"
	"time"

	"cep/compiler/network"
	"cep/internal/zone"
	"cep/lang/ast"
	"cep/lang/diag"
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
	}
	triggerWindows = []string{"sliding", "last", "tumbling", "hopping", "session"}
	withWindows    = []string{"sliding", "last", "tumbling", "prior"}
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
		src.out.Window = r.windowOf(decl.Window, kinds)
	}
	r.filter(src)
	src.bound = true
}

func (r *rule) windowOf(w *ast.Window, kinds []string) *network.Window {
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
	case len(w.Args) < form.least || len(w.Args) > form.most:
		r.report(diag.BadWindow, w.Kind, "`%s` does not take %s", name, plural(len(w.Args), "argument")).Helpf("write `%s`", form.example)
	case form.kind == network.Last:
		return &network.Window{Kind: network.Last, Size: int64(r.count(w.Args[0], "the size of `last`", 1))}
	default:
		out := &network.Window{Kind: form.kind, Size: r.duration(w.Args[0], "the length of `"+name+"`", 1)}
		if form.kind == network.Hopping {
			r.hop(out, w)
		} else if len(w.Args) == 2 {
			r.calendar(out, w)
		}
		return out
	}
	return nil
}

func (r *rule) hop(out *network.Window, w *ast.Window) {
	out.Step = r.duration(w.Args[1], "the step of `hopping`", 1)
	if out.Step > 0 && out.Size/out.Step > network.MaxHops {
		r.report(diag.TooLarge, w.Args[1], "each event would be in %d windows, and the limit is %d", out.Size/out.Step, network.MaxHops).
			Helpf("take a longer step, or `sliding(%s)`, which fires as each event enters", quoted(w.Args[0]))
	}
}

func (r *rule) calendar(out *network.Window, w *ast.Window) {
	name, ok := r.constantOf(w.Args[1], stringType, "the zone of `tumbling`")
	if !ok {
		return
	}
	out.Zone = name.Str()
	if _, err := zone.Load(out.Zone); err != nil || out.Zone == "" {
		r.report(diag.BadConstant, w.Args[1], "unknown time zone %q", shortened(out.Zone)).Helpf("use its IANA name, such as \"Europe/Rome\"")
	} else if out.Size > 0 && out.Size%int64(24*time.Hour) != 0 {
		r.report(diag.BadWindow, w.Args[0], "a window with a zone is a whole number of calendar days").
			Helpf("write `1d` or `7d`, or remove the zone")
	}
}

// outerName reports whether this place may use something whose value changes from one firing to the next.
func (s *scope) outerName(n *ast.Name) bool {
	src := s.source
	if src == nil || src.step != nil || src.out.Window == nil || src.out.Window.Kind != network.Last {
		return true
	}
	s.report(diag.BadWindow, n, "the filter of `last` cannot use `%s`: it must decide as each event arrives", n.Text).
		Helpf("use `sliding` or `prior`, which keep every event for a time, or test this inside an aggregate")
	return false
}
