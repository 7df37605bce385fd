package generate

import "fmt"

// zone returns a period of calendar days and its zone, in the programs whose input is long enough for those.
func (r *rule) zone() (arguments string, ok bool) {
	if r.unit.Hours() < 1 || !r.chance(70) {
		return "", false
	}
	return fmt.Sprintf("%dd, %q", pick(r.generator, 1, 1, 2, 3), pick(r.generator, "Europe/Rome", "America/Sao_Paulo", "Asia/Kolkata")), true
}

// spans returns the arguments of a `tumbling` or an `every`, and any offset.
func (r *rule) spans() (arguments, offset string) {
	if days, ok := r.zone(); ok {
		// Rome skips and repeats half past two, and São Paulo skips half past midnight.
		return days, r.maybe(50, " offset "+pick(r.generator, "30m", "2h", "2h30m", "6h", "7h", "23h", "30h"))
	}
	return r.duration(), r.offset()
}

func (r *rule) offset() string { return r.maybe(35, " offset "+r.span()) }

func (r *rule) tumbling() string {
	return "tumbling(" + r.edited(Span, func() string {
		arguments, offset := r.spans()
		return arguments + ")" + offset
	})
}

func (r *rule) hopping() string {
	return "hopping(" + r.edited(Span, func() string { return r.duration() + ", " + r.units(1+r.IntN(4)) + ")" + r.offset() })
}

func (r *rule) last() string {
	r.needsTTL = true
	return "last(" + r.edited(Length, func() string { return fmt.Sprint(1 + r.IntN(r.reach)) }) + ")"
}

func (r *rule) sliding() string { return "sliding(" + r.edited(Length, r.duration) + ")" }
func (r *rule) prior() string   { return "prior(" + r.edited(Length, r.duration) + ")" }
func (r *rule) session() string {
	return "session(" + r.edited(Length, func() string { return r.units(r.IntN(4)) }) + ")"
}

// latest is often long, so that most of its events are replaced before they leave.
func (r *rule) latest() string {
	fields := pick(r.generator, "v", "v", "s", "p", "x", "d", "n", "g, s", "v, p", "v, s, ok")
	return "latest(" + fields + ", " + r.edited(Length, func() string { return pick(r.generator, r.duration(), r.units(3*r.reach)) }) + ")"
}

func (r *rule) every() {
	r.needsTTL, r.hasEvery = len(r.key.parts) > 0, true
	if r.needsTTL || r.chance(85) {
		r.with(true)
	} else {
		r.keyIsOwn = false
	}
	for r.chance(30) {
		r.with(false)
	}
	r.add("every " + r.edited(Period, func() string {
		arguments, offset := r.spans()
		return arguments + offset
	}))
	r.clauses()
	r.ending()
}
