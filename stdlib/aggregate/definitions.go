package aggregate

import (
	"slices"

	"cep/lang/value"
)

const (
	anything   = "a value of any type"
	summable   = "a number or a duration"
	ordered    = "a number, string, time, duration or bool"
	ranked     = ordered + " or a list of those, and then a constant that says how many"
	collection = "a collection of events"
)

var definitions = []Definition{{
	Name: "count", Takes: anything,
	Doc:    "The number of events, or of values that are not missing. 0 over nothing.",
	result: func(*value.Type) *value.Type { return value.Of(value.Int) },
	start:  func(value.Kind, float64) Accumulator { return new(counter) },
}, {
	Name: "count_distinct", Takes: anything,
	Doc:    "The number of different values. 0 over nothing.",
	result: func(*value.Type) *value.Type { return value.Of(value.Int) },
	start:  func(value.Kind, float64) Accumulator { return new(distinct) },
}, {
	Name: "sum", Takes: summable,
	Doc:    "The exact total, rounded once if it is a float. 0 over nothing.",
	result: resultFor(false, value.Missing, value.Int, value.Float, value.Decimal, value.Duration),
	start:  func(arg value.Kind, _ float64) Accumulator { return newSum(arg, false) },
}, {
	Name: "avg", Takes: summable,
	Doc: "The mean: a float for ints and floats, else of the argument's type. Missing over nothing.",
	result: func(arg *value.Type) *value.Type {
		if arg.Kind == value.Int {
			arg = value.Of(value.Float)
		}
		return resultFor(true, value.Missing, value.Float, value.Decimal, value.Duration)(arg)
	},
	start: func(arg value.Kind, _ float64) Accumulator { return newSum(arg, true) },
}, {
	Name: "min", Takes: ordered,
	Doc:    "The least value. Missing over nothing.",
	result: oneOfTheValues,
	start:  func(value.Kind, float64) Accumulator { return &extreme{beats: -1} },
}, {
	Name: "max", Takes: ordered,
	Doc:    "The greatest value. Missing over nothing.",
	result: oneOfTheValues,
	start:  func(value.Kind, float64) Accumulator { return &extreme{beats: +1} },
}, {
	Name: "stddev", Takes: "a number",
	Doc:    "The sample standard deviation, as a float. Missing over fewer than two values.",
	result: resultFor(true, value.Float, value.Int, value.Float, value.Decimal),
	start:  func(arg value.Kind, _ float64) Accumulator { return newDeviation(arg) },
}, {
	Name: "percentile", Takes: ordered + ", and then a constant from 0 to 100",
	Doc:    "By nearest rank: the least value that at least that percentage of the values do not exceed. Missing over nothing.",
	result: oneOfTheValues,
	start:  func(_ value.Kind, percent float64) Accumulator { return newPercentile(percent) },
}, {
	Name: "any", Takes: "a bool",
	Doc:    "Whether some value is true. False over nothing.",
	result: resultFor(false, value.Bool, value.Bool),
	start:  func(value.Kind, float64) Accumulator { return &quantifier{sought: true} },
}, {
	Name: "all", Takes: "a bool",
	Doc:    "Whether no value is false. True over nothing.",
	result: resultFor(false, value.Bool, value.Bool),
	start:  func(value.Kind, float64) Accumulator { return &quantifier{sought: false} },
}, {
	Name: "collect", Takes: anything,
	Doc:    "A list of the values, in the order of their events. Empty over nothing.",
	result: func(arg *value.Type) *value.Type { return value.ListOf(arg.WithOptional(false)) },
	start:  func(value.Kind, float64) Accumulator { return new(collector) },
}, {
	Name: "top", Takes: ranked, Ranks: true,
	Doc:    "A list of the events with the greatest values, best first, and of equals the older. With `for`, of the items. Empty over nothing.",
	result: listIfRankable,
	start:  func(_ value.Kind, most float64) Accumulator { return newRanking(-1, int(most)) },
}, {
	Name: "bottom", Takes: ranked, Ranks: true,
	Doc:    "The same as `top`, for the least values.",
	result: listIfRankable,
	start:  func(_ value.Kind, most float64) Accumulator { return newRanking(+1, int(most)) },
}, {
	Name: "first", Takes: collection, OfEvents: true,
	Doc:    "The oldest event. Missing over nothing.",
	result: resultFor(true, value.Missing, value.Record),
}, {
	Name: "last", Takes: collection, OfEvents: true,
	Doc:    "The newest event. Missing over nothing.",
	result: resultFor(true, value.Missing, value.Record),
}, {
	Name: "window_start", Takes: collection, OfEvents: true,
	Doc:    "The time at which the window begins; for `session`, `last` and a repetition, that of the first event. Missing over nothing.",
	result: resultFor(true, value.Time, value.Record),
}, {
	Name: "window_end", Takes: collection, OfEvents: true,
	Doc:    "The time at which the window ends; for `last` and a repetition, that of the last event. Missing over nothing.",
	result: resultFor(true, value.Time, value.Record),
}}

// resultFor returns the typing of an aggregate that takes some kinds. A Missing result is the argument's own type.
func resultFor(optional bool, result value.Kind, takes ...value.Kind) func(*value.Type) *value.Type {
	return func(arg *value.Type) *value.Type {
		switch {
		case !slices.Contains(takes, arg.Kind):
			return nil
		case result == value.Missing:
			return arg.WithOptional(optional)
		}
		return value.Of(result).WithOptional(optional)
	}
}

func oneOfTheValues(arg *value.Type) *value.Type {
	if !arg.Kind.IsScalar() {
		return nil
	}
	return arg.WithOptional(true)
}

func listIfRankable(arg *value.Type) *value.Type {
	if !isRankable(arg) {
		return nil
	}
	return value.ListOf(arg.WithOptional(false))
}

// isRankable reports whether values of a type have an order. A list whose items differ in type, as [w.score, w.at] does,
// is a record of fields with no names.
func isRankable(t *value.Type) bool {
	switch t.Kind {
	case value.List:
		return isRankable(t.Elem)
	case value.Record:
		return !slices.ContainsFunc(t.Fields, func(f value.Field) bool { return f.Name != "" || !isRankable(f.Type) })
	}
	return t.Kind.IsScalar()
}
