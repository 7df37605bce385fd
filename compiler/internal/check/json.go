package check

import (
	"cmp"
	"slices"

	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
	"cep/stdlib"
	"cep/stdlib/aggregate"
)

// A json takes the type that its place needs, by a call of the library's conversion. So the plan and the indexes see
// ordinary typed expressions: `d.name == "a"` is `string(d.name) == "a"`, which is hashed like any other equality.

var (
	jsonType     = value.Of(value.JSON)
	optionalJSON = jsonType.WithOptional(true)
)

func isJSON(e *network.Expr) bool { return e != nil && e.Type.Kind == value.JSON }

// convertsTo reports whether the library makes values of a kind from a json.
func convertsTo(k value.Kind) bool { return k == value.Bool || k.IsNumber() || k == value.String }

func conversion(json *network.Expr, to value.Kind) *network.Expr {
	return &network.Expr{Op: network.OpCall, Type: value.Of(to).WithOptional(true), Name: to.String(), Args: []*network.Expr{json}}
}

// jsonOf returns a typed value as the json that results would print for it: json.parse(string([e]))[0].
// The list is what puts a string in quotes.
func jsonOf(e *network.Expr) *network.Expr {
	list := operation(network.OpList, value.ListOf(e.Type), e)
	text := &network.Expr{Op: network.OpCall, Type: stringType, Name: "string", Args: []*network.Expr{list}}
	parsed := &network.Expr{Op: network.OpCall, Type: optionalJSON, Name: "json.parse", Args: []*network.Expr{text}}
	return jsonPart(parsed, literal(value.OfInt(0), intType))
}

// commonOperand is [common] for the operands of one operator, where a json takes the type of a scalar, and gives its
// own to a list, a map or a record. Beside an int it is a float, so that it keeps its fraction.
func commonOperand(t, u *value.Type) *value.Type {
	if both := common(t, u); both != nil {
		return both
	}
	if u.Kind == value.JSON {
		t, u = u, t
	}
	switch {
	case t.Kind == value.JSON && !u.Kind.IsScalar():
		return optionalJSON
	case t.Kind != value.JSON || !convertsTo(u.Kind):
		return nil
	case u.Kind == value.Int:
		return floatType.WithOptional(true)
	}
	return u.WithOptional(true)
}

// provisional makes a float of a json, or of an int beside one, until its place needs another sort of number.
// So `d.n ?? 0` fits an int, and `d.price * 2` a decimal.
func (c *checker) provisional(e *network.Expr) *network.Expr {
	float := c.convert(e, floatType)
	if float != e {
		if c.provisionals == nil {
			c.provisionals = map[*network.Expr]*network.Expr{}
		}
		c.provisionals[float] = e
	}
	return float
}

// numeric returns e, or a float of it if it is a json.
func (c *checker) numeric(e *network.Expr) *network.Expr {
	if isJSON(e) {
		return c.provisional(e)
	}
	return e
}

// truth returns a json as a condition.
func truth(json *network.Expr) *network.Expr {
	return operation(network.OpEqual, boolType, json, literal(value.OfJSON("true"), jsonType))
}

// wholeNumber returns the int that a json is exactly.
func wholeNumber(json *network.Expr) *network.Expr {
	return operation(network.OpWhole, intType.WithOptional(true), json)
}

// assignExactly is assign for what something is looked up by, where 1.5 must not find what 1 does.
func (c *checker) assignExactly(e *network.Expr, want *value.Type, node ast.Expr, what string) *network.Expr {
	if isJSON(e) && want.Kind == value.Int {
		return wholeNumber(e)
	}
	return c.assign(e, want, node, what)
}

func jsonPart(json, index *network.Expr) *network.Expr {
	return operation(network.OpIndex, optionalJSON, json, index)
}

// jsonElement checks x["a"] and x[0].
func (c *checker) jsonElement(json, index *network.Expr, n *ast.Index) *network.Expr {
	switch {
	case index == nil:
		return nil
	case isJSON(index):
		return operation(network.OpCoalesce, optionalJSON, jsonPart(json, conversion(index, value.String)), jsonPart(json, wholeNumber(index)))
	case index.Type.Kind == value.String:
		return jsonPart(json, index)
	}
	if at := c.convert(index, intType); at != nil {
		return jsonPart(json, at)
	}
	c.report(diag.TypeMismatch, n.Index, "a json is indexed by a string or an int, but this is %s", described(index.Type)).
		Helpf("write `%s[\"name\"]` for a member, and `%[1]s[0]` for an element", quoted(n.X))
	return nil
}

// exactInFloats bounds the ints that floats tell from all their neighbours, with room for fractions between them.
const exactInFloats = 1 << 44

// jsonComparison compares a json with an int, a decimal or a json, none of which a float would do justice to.
// It returns nil where converting the json is enough.
func (c *checker) jsonComparison(op network.Op, x, y *network.Expr) *network.Expr {
	operands := []*network.Expr{x, y}
	json, other := &operands[0], &operands[1]
	if !isJSON(x) {
		json, other = other, json
	}
	if c.oversized[*other] != nil && c.exact[*other] != nil {
		*other = c.exact[*other]
	}
	switch kind, limit := (*other).Type.Kind, (*other).Value; {
	case kind == value.Int && op == network.OpEqual:
		*json = wholeNumber(*json)
		return operation(op, boolType, operands...)
	case kind == value.Decimal && op == network.OpEqual:
		*json = conversion(*json, kind)
		return operation(op, boolType, operands...)
	case limit.Kind() == value.Int && limit.Int() > -exactInFloats && limit.Int() < exactInFloats:
		return nil // as a range of floats, it can be indexed
	case op != network.OpEqual && (kind == value.Int || kind == value.Decimal || kind == value.JSON):
		return operation(op, boolType, operation(network.OpOrder, intType.WithOptional(true), operands...), literal(value.OfInt(0), intType))
	}
	return nil
}

// inJSON checks `x in y` where y is a json or a list of them: x is one of its items, or the name of one of its members.
func (s *scope) inJSON(n *ast.Binary, x, y *network.Expr) *network.Expr {
	if isNull(x) {
		return literal(value.OfBool(false), boolType)
	}
	equal := s.comparison(network.OpEqual, n, itemOf(y), s.shifted(x, 1, n))
	if equal == nil {
		return nil
	}
	isItem := foldOf(aggregate.Lookup("any"), through(y), equal)
	if !isJSON(y) || !isJSON(x) && x.Type.Kind != value.String {
		return isItem
	}
	isMember := not(operation(network.OpIsMissing, boolType, jsonPart(y, s.convert(x, stringType))))
	return operation(network.OpOr, boolType, isItem, isMember)
}

// itemByItem converts a list that a `for` makes, a list of json, or the items of a json, to another type of list.
// It returns nil for anything else. Items that do not convert are left out, as a `for` leaves out what is missing.
func (c *checker) itemByItem(e *network.Expr, want *value.Type, node ast.Expr) *network.Expr {
	_, isFor := soleFor(ast.Unparen(node))
	if want.Kind != value.List || !isFor && !holdsJSON(e.Type) {
		return nil
	}
	item := c.convert(itemOf(e), want.Elem)
	if item == nil {
		return nil
	}
	return keepingMissing(e, foldOf(aggregate.Lookup("collect"), through(e), item))
}

// keepingMissing returns an expression that is missing if e is, and else is the result.
func keepingMissing(e, result *network.Expr) *network.Expr {
	if !e.Type.Optional {
		return result
	}
	return operation(network.OpIf, result.Type.WithOptional(true), operation(network.OpIsMissing, boolType, e), missing(result.Type), result)
}

// aggregated converts a json for an aggregate that does not take it as it is.
func aggregated(def *aggregate.Definition, arg *network.Expr) *network.Expr {
	switch {
	case !isJSON(arg) || foldType(def, jsonType) != nil:
		return arg
	case def.ResultType(floatType) != nil:
		return conversion(arg, value.Float)
	case def.Name == "any": // to which a missing value and a false one are the same
		return truth(arg)
	}
	return keepingMissing(arg, truth(arg))
}

// listSignature returns a way to call f in which a json, or a list of them, stands for a list of its items, or nil.
// Where one value is one item, that does all that a scalar would: `strings.contains(text, d.words)` takes either.
func listSignature(f *stdlib.Function, args []stdlib.Arg) *stdlib.Signature {
	for i, signature := range f.Signatures {
		if len(signature.Params) != len(args) {
			continue
		}
		converted := slices.Clone(args)
		for j, param := range signature.Params {
			converted[j].Type = cmp.Or(listFor(args[j].Type, param.Type), args[j].Type)
		}
		only := stdlib.Function{Signatures: f.Signatures[i : i+1]}
		if !slices.Equal(converted, args) && only.Resolve(converted) != nil {
			return &f.Signatures[i]
		}
	}
	return nil
}

// listFor returns the type of list that a json, or a list of them, becomes for a parameter, or nil.
func listFor(arg, param *value.Type) *value.Type {
	switch {
	case param == nil || param.Kind != value.List:
	case param.Elem == nil && arg.Kind == value.JSON:
		return value.ListOf(jsonType)
	case param.Elem != nil && convertsTo(param.Elem.Kind) && holdsJSON(arg):
		return param
	}
	return nil
}

// holdsJSON reports whether the items of a type are json.
func holdsJSON(t *value.Type) bool {
	return t.Kind == value.JSON || t.Kind == value.List && t.Elem.Kind == value.JSON
}

// jsonCure proposes how to get between a json and a type that it does not convert to.
func jsonCure(got, want *value.Type, text string) string {
	switch {
	case got.Kind == value.Time || want.Kind == value.Time:
		return "read a time from a json with `time.parse(x, \"%Y-%m-%d\")`, or declare a field of type `time` with `@from`"
	case got.Kind == value.Duration || want.Kind == value.Duration:
		return "multiply the json by its unit, as in `x * 1s`"
	}
	return "a json converts to a string, a number or a bool; pick its parts with `" + text + ".name`, or go through them with `for`"
}
