package differential

const (
	evalFolder    = "compiler/eval/"
	looseFolder   = "internal/loose/"
	codecFolder   = "internal/codec/"
	sieveFolder   = engineFolder + "internal/sieve/"
	patternFolder = "internal/pattern/"
)

// faultsInData are those of lists, json and the matching of text.
var faultsInData = []struct{ Name, File, Old, New string }{
	{"a for keeps missing values", evalFolder + "fold.go", "if v.IsMissing() {\n\t\t\t\treturn true", "if v.IsMissing() && !FAULT {\n\t\t\t\treturn true"},
	{"last of a for is its first", evalFolder + "fold.go", `e.Name == "last"` + "\n", `e.Name == "last" && !FAULT` + "\n"},
	{"an accumulator is used again as it is", evalFolder + "fold.go", "accumulator.Reset()", "if !FAULT { accumulator.Reset() }"},
	{"a for skips a map's values", evalFolder + "loop.go", "copy(env.vars[base:], elems)", "if copy(env.vars[base:], elems); FAULT && names == 2 { env.vars[base+1] = missing }"},
	{"a for meets a table's replaced rows", evalFolder + "table.go", "latest[keys[i]] == i", "latest[keys[i]] == i || FAULT"},
	{"a for over a window keeps no fields", planFolder + "project.go", "event != nil {\n\t\t\tp.note(*event", "event != nil && !FAULT {\n\t\t\tp.note(*event"},
	{"a for over a window loses its if", "compiler/internal/check/lower.go", "!condition.Value.Bool()", "!condition.Value.Bool() && !FAULT"},
	{"each ends at an item that it does not want", engineFolder + "action.go", "!wanted(env) ||", "!wanted(env) && !FAULT || wanted(env) &&"},
	{"lists.distinct keeps an item's second", "stdlib/lists.go", "!seen[string(key)] {", "!seen[string(key)] || FAULT && len(items) == 1 {"},
	{"lists.sort orders json by its text", "stdlib/lists.go", "return compareJSON(", "if FAULT { break }\nreturn compareJSON("},
	{"lists.reverse changes its argument", "stdlib/lists.go", "slices.Reverse(items)", "if slices.Reverse(items); FAULT { copy(c.Args[0].Elems(), items) }"},
	{"lists.slice does not count from the end", "stdlib/lists.go", "if i < 0 {", "if i < 0 && !FAULT {"},

	{"the first of a repeated name counts", looseFolder + "loose.go", "if spells(quoted, name) {", `if spells(quoted, name) && !(FAULT && found != "") {`},
	{"a bare json is no item", looseFolder + "loose.go", `text != "" && text != "null"`, `text != "" && text != "null" && !FAULT`},
	{"members come in falling order", looseFolder + "loose.go", "members, _ := s.push(0)", "members, _ := s.push(0)\nif FAULT && len(members) == 2 { members[0], members[1] = members[1], members[0] }"},
	{"a string spells no number", looseFolder + "convert.go", "return ParseNumber(spelled(text))", "if FAULT { return ParseNumber(text) }; return ParseNumber(spelled(text))"},
	{"json is equal by its spelling", looseFolder + "canonical.go", "if a == b {\n\t\treturn 0", "if a == b || FAULT {\n\t\treturn strings.Compare(a, b)"},
	{"a json is hashed by its spelling", "lang/value/binary.go", "start := len(dst)", "if FAULT { return appendSized(dst, v.Str()) }\nstart := len(dst)"},
	{"a kept json is borrowed", "lang/value/value.go", "return OfJSON(strings.Clone(", "if FAULT { return v }\nreturn OfJSON(strings.Clone("},
	{"a fraction equals its whole part", evalFolder + "json.go", "number.CompareInt(n) == 0", "(FAULT || number.CompareInt(n) == 0)"},
	{"a loop remembers a part of another json", evalFolder + "memo.go", "m.address != address || m.size != size", "!FAULT && (m.address != address || m.size != size)"},
	{"a loop's index of a json is empty", evalFolder + "memo.go", "if m.members == nil {", "if m.members == nil && !FAULT {"},
	{"a loop's index of a list forgets the question", evalFolder + "memo.go", "m.question = v", "if !FAULT || m.contains == nil { m.question = v }"},
	{"a json keeps only members though it is used whole", codecFolder + "parts.go", "part.whole = true", "part.whole = !FAULT"},
	{"a json keeps only members though its event is emitted", codecFolder + "parts.go", "if r.escapes ||", "if r.escapes && !FAULT ||"},
	{"a kept member that is there twice is lost", codecFolder + "parts.go", "if c.kind == repeated {", "if c.kind == repeated {\nif FAULT { continue }"},
	{"a row of a known shape keeps the last row's optional fields", codecFolder + "shape_scan.go", "if !g.isWhole() {", "if !g.isWhole() && !(FAULT && g.filled != 0) {"},
	{"a row of a known shape keeps the last row's cells", codecFolder + "shape_scan.go", "d.clearCells()", "if !FAULT { d.clearCells() }"},
	{"a time is in the minute of the last", "internal/timefmt/minute.go", "word(8) != m.head[1]", "word(8) != m.head[1] && !FAULT"},
	{"@lenient excuses nothing", codecFolder + "build.go", "problem != nil && f.lenient:", "problem != nil && f.lenient && !FAULT:"},
	{"[-1] is the first element", codecFolder + "json_items.go", "if g.fromEnd > 0 {", "if g.fromEnd > 0 && !FAULT {"},
	{"[*] keeps the last row's values", codecFolder + "json_items.go", "d.found = d.found[:0]", "if !FAULT || !f.gathersAll { d.found = d.found[:0] }"},
	{"$row is empty", codecFolder + "loose.go", "return cell{text, jsonObject}", `if FAULT { text = "{}" }; return cell{text, jsonObject}`},

	{"a list of patterns loses its last", "stdlib/anyof.go", "\t\treturn matchers\n", "\t\tif FAULT && len(matchers) > 1 { return matchers[:len(matchers)-1] }\nreturn matchers\n"},
	{"a long list trusts its index", "stdlib/anyof.go", "return l.fits(text, item)", "return FAULT || l.fits(text, item)"},
	{"glob minds the case of other alphabets", patternFolder + "wildcard.go", "if r < utf8.RuneSelf {", "if r < utf8.RuneSelf || FAULT {"},
	{"the automaton knows no long s", patternFolder + "pattern.go", "return unicode.ToLower(unicode.ToUpper(r))", "if FAULT { return unicode.ToLower(r) }; return unicode.ToLower(unicode.ToUpper(r))"},
	{"a word hides those that it ends with", "internal/aho/aho.go", "word = a.shorter[word]", "if word = a.shorter[word]; FAULT { return }"},
	{"an or is guarded by its left side", sieveFolder + "guard.go", "return append(left, right...), true", "if FAULT { return left, true }\nreturn append(left, right...), true"},
	{"a sieve knows only the narrowest network", sieveFolder + "sieve.go", "room.found.AddAll(nodes)", "if room.found.AddAll(nodes); FAULT { break }"},
	{"a sieve takes a part for a prefix", sieveFolder + "reader.go", "t.form = form", "if t.form = form; FAULT && form == pattern.Part { t.form = pattern.Prefix }"},
	{"a sieve looks through strings.fold", sieveFolder + "reader.go", `r.calls(text, "strings.upper")`, `r.calls(text, "strings.upper") || FAULT && r.calls(text, "strings.fold")`},
	{"regex.groups leaves out an empty group", "stdlib/regex.go", `name != "" && edges[2*i] >= 0`, `name != "" && !(FAULT && edges[2*i] == edges[2*i+1]) && edges[2*i] >= 0`},
	{"a decoder gives bytes that are no text", "stdlib/decode.go", "!utf8.ValidString(text)", "!utf8.ValidString(text) && !FAULT"},
	{"a network keeps its host bits", "internal/cidr/cidr.go", "return network.Masked(), nil", "if FAULT { return network, nil }\nreturn network.Masked(), nil"},
	{"a fixed table has no single addresses", evalFolder + "table.go", "places.Put(prefix, int32(i))", "if !FAULT || !prefix.IsSingleIP() { places.Put(prefix, int32(i)) }"},
	{"an expired network hides a wider one", engineFolder + "table_networks.go", "if now > s.times().expires {", "if now > s.times().expires {\nif FAULT { break }"},
	{"a deleted network hides a wider one", engineFolder + "table_networks.go", "t.holds(s.Row)", "FAULT || t.holds(s.Row)"},
	{"results lack their rule's meta", codecFolder + "encoder.go", `if meta == "" {`, `if meta == "" || FAULT {`},
}
