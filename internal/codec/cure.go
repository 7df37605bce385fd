package codec

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"cep/lang/value"
)

func (d *Decoder) tagProblem(tag *cell) *Problem {
	s := d.schema
	cure := fmt.Sprintf("it is the tag that names the row's type, such as %q", s.types[0].Tag)
	switch {
	case tag.kind&(repeated|miscased) != 0:
		return &Problem{Field: s.tagField, Cause: tag.flaw().Cause}
	case tag.isEmpty() || tag.text == "":
		return &Problem{Field: s.tagField, Cause: "is missing; " + cure}
	}
	return &Problem{Field: s.tagField, Value: tag.shown(), Cause: "not a name; " + cure}
}

// fieldProblem completes a problem that convert met in a field's cell.
func (d *Decoder) fieldProblem(problem *Problem, c cell, f *field, row *Row) *Problem {
	problem.Field = f.name + problem.Field
	switch {
	case c.kind == inArray:
		problem.Cause = "is missing: " + arrayCure(d.throughArrays(row, f))
	case c.kind == absent:
		problem.Cause = d.absence(f, row.Raw, problem.Cause)
	case !c.isEmpty() && !f.isTime:
		problem.Cause += f.looserCure(c)
	}
	return problem
}

// looserCure names the declarations under which a cell that does not fit would not have cost its row.
func (f *field) looserCure(c cell) string {
	lenient := "@lenient"
	if !f.typ.Optional {
		lenient = "`" + excerpt(f.typ.WithOptional(true).String()) + " @lenient`"
	}
	if c.flaw() != nil || f.typ.Kind == value.JSON || !utf8.ValidString(c.text) {
		return "; " + lenient + " would take it as missing"
	}
	return "; " + lenient + " would take it as missing, and `json` as it is"
}

// absence says why a row has no cell for a field, and looks in it for a near miss.
func (d *Decoder) absence(f *field, raw, plain string) string {
	from := d.schema.sources[f.cell]
	switch {
	case from == receivedName:
		return "is missing: only a pipe or a Pulsar message has a time of arrival" + f.ifOptional(f.typ)
	case isMetadata(from):
		return fmt.Sprintf("is missing: the input has no %s, which comes with a Pulsar message%s", from, f.ifOptional(f.typ))
	case f.owner.captures(f.cell):
		return "is missing: its group took no part in the match" + f.ifOptional(f.typ)
	}
	for _, name := range d.namesInRow(raw) {
		if name != from && looseName(name) == looseName(from) {
			return fmt.Sprintf("is missing; @from(%s) would read the row's member of that name", quoted(name))
		}
	}
	if from != f.name {
		return fmt.Sprintf("is missing: the row has no %q%s", from, f.ifOptional(f.typ))
	}
	return plain
}

// namesInRow returns the names of the members or keys of the row in hand.
func (d *Decoder) namesInRow(raw string) (names []string) {
	for _, pair := range d.pairs {
		names = append(names, pair.Key)
	}
	if object, ok := asObject(raw); ok {
		for name := range d.members(object) {
			names = append(names, name)
		}
	}
	return names
}

// asObject returns a row without what surrounds it, if it is a JSON object.
func asObject(raw string) (string, bool) {
	raw = strings.TrimSpace(strings.TrimPrefix(raw, byteOrderMark))
	end, kind := scanValue(raw, 0, 0)
	return raw, kind == jsonObject && end == len(raw)
}

// throughArrays returns the @from that would lead a field through the arrays of the row in hand.
func (d *Decoder) throughArrays(row *Row, f *field) string {
	object, ok := asObject(row.Raw)
	if !ok {
		object = ""
	}
	return throughArrays(object, d.schema.sources[f.cell])
}

// syntaxProblem has jsontext say what is wrong with a row that the scanner did not accept.
func syntaxProblem(raw string) *Problem {
	tokens := newTokenizer(strings.NewReader(raw))
	isObject := tokens.PeekKind() == '{'
	_, err := tokens.ReadToken()
	for err == nil && tokens.StackDepth() > 0 && tokens.StackDepth() <= maxDepth {
		_, err = tokens.ReadToken()
	}
	problem := &Problem{Value: excerpt(raw)}
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, io.EOF):
		problem.Cause = "the row is empty"
	case strings.Contains(raw[:min(len(raw), 2)], "\x00"):
		problem.Cause = "not JSON, but binary data or UTF-16 with no byte-order mark"
	case errors.Is(err, io.ErrUnexpectedEOF):
		problem.Cause = "the JSON ends too soon, as if the row were cut off"
	case errors.As(err, &syntax):
		offset := min(int(syntax.ByteOffset), len(raw))
		problem.Cause = fmt.Sprintf("not valid JSON at byte %d of the row (%v)", offset+1, syntax.Err)
		if offset > maxShown/2 {
			problem.Value = "…" + excerpt(strings.ToValidUTF8(raw[offset-maxShown/2:min(len(raw), offset+maxShown)], ""))
		}
	case tokens.StackDepth() > maxDepth:
		problem.Cause = fmt.Sprintf("the row is nested deeper than the limit of %d", maxDepth)
	case !isObject:
		problem.Cause = "a row must be a JSON object"
	default:
		problem.Cause, problem.Value = "more follows the object on its line", excerpt(raw[tokens.InputOffset():])
	}
	return problem
}
