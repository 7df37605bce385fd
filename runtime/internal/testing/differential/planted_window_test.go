package differential

const aggregateFolder = "stdlib/aggregate/"

// faultsInWindows are those of top, latest, offset, every and session(0s).
var faultsInWindows = []struct{ Name, File, Old, New string }{
	{"top prefers the newer of equals", aggregateFolder + "heaps.go", "if stable {", "if FAULT { s.front.ties, s.rest.ties = -1, +1 } else if stable {"},
	{"bottom gives its best last", aggregateFolder + "ranking.go", "return value.OfList(best), nil", "if FAULT && r.front.beats > 0 { slices.Reverse(best) }; return value.OfList(best), nil"},
	{"bottom ranks a missing item first", aggregateFolder + "ranking.go", "> 0 && lacksItem(v) {", "> 0 && lacksItem(v) && !FAULT {"},
	{"a ranking of items takes missing values", aggregateFolder + "ranking.go", "!v.IsMissing() {", "FAULT || !v.IsMissing() {"},
	{"a ranking that is used whole keeps no fields", planFolder + "project.go", "e.Ranks() && field != noField", "e.Ranks() && field != noField && !(FAULT && field == wholeEvent)"},
	{"session(0s) does not wait for its feeders", planFolder + "clock.go", "Window.IsInstant()", "Window.IsInstant() && !FAULT"},
	{"events that lack a field replace each other", windowFolder + "latest.go", "if v.IsMissing() {\n\t\t\treturn", "if v.IsMissing() && !FAULT {\n\t\t\treturn"},
	{"a replaced event stays the greatest", windowFolder + "latest.go",
		"numbered.RemoveNumber(l.numbers[i*len(p.folds)+fold])", "if FAULT { acc.Remove(v) } else { numbered.RemoveNumber(l.numbers[i*len(p.folds)+fold]) }"},
	{"a scan meets replaced events", windowFolder + "read.go", "p.isReplaced(at) ||", "p.isReplaced(at) && !FAULT ||"},
	{"a checkpoint of changes replaces nothing", windowFolder + "store.go", "} else if p.Kind == network.Latest {", "} else if p.Kind == network.Latest && !FAULT {"},
	{"prior takes replaced events for the trigger's", engineFolder + "compile.go", "r.Sources[0].Window.Kind != network.Latest", "(FAULT || r.Sources[0].Window.Kind != network.Latest)"},
	{"hopping ends without its offset", windowFolder + "edges.go",
		"return modulo(s.sinceStart(t, s.Step)-", "if FAULT { t += s.Offset }; return modulo(s.sinceStart(t, s.Step)-"},
	{"an offset ignores the change of the clocks", windowFolder + "edges.go",
		"change.After(at) && change.Before(start) {", "change.After(at) && change.Before(start) && !(FAULT && s.Offset > 0) {"},
	{"every misses an end at a key's first event", engineFolder + "every.go", "o.done = o.horizon() - 1", "if o.done = o.horizon() - 1; FAULT { o.done = o.env.Now }"},
	{"every fires after its turn has gone by", engineFolder + "every.go", "o.admit(sources, true)", "o.admit(sources, true); if FAULT { defer func() { o.done = o.env.Now - 1 }() }"},
	{"every stops an instant before the ttl", engineFolder + "every.go", "if due > min(", "if FAULT && due == expires || due > min("},
	{"a global every starts on every shard", engineFolder + "every.go", "!s.ownsKey(", "!FAULT && !s.ownsKey("},
	{"every overlooks a key whose events fit no filter", engineFolder + "rule.go", "&& r.Every == nil {", "&& (r.Every == nil || FAULT) {"},
}
