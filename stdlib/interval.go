package stdlib

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"cep/lang/value"
)

var errTolerance = errors.New("a tolerance cannot be negative")

// edges says how each edge of an interval a lies to each edge of b: -1 earlier, 0 together, +1 later.
type edges struct{ startToStart, endToEnd, endToStart, startToEnd int }

// An allen is one of Allen's relations between two intervals.
type allen struct {
	name, doc string
	holds     func(edges) bool
	example   [2]int // the first and last second of an a that lies so to a b from second 10 to 20
}

var allens = []allen{
	{"before", "a ends before b starts", func(e edges) bool { return e.endToStart < 0 }, [2]int{0, 5}},
	{"after", "a starts after b ends", func(e edges) bool { return e.startToEnd > 0 }, [2]int{25, 30}},
	{"meets", "a ends as b starts", func(e edges) bool { return e.endToStart == 0 }, [2]int{5, 10}},
	{"met_by", "a starts as b ends", func(e edges) bool { return e.startToEnd == 0 }, [2]int{20, 25}},
	{"overlaps", "a starts before b and ends inside it",
		func(e edges) bool { return e.startToStart < 0 && e.endToStart > 0 && e.endToEnd < 0 }, [2]int{5, 15}},
	{"overlapped_by", "a starts inside b and ends after it",
		func(e edges) bool { return e.startToStart > 0 && e.startToEnd < 0 && e.endToEnd > 0 }, [2]int{15, 25}},
	{"starts", "both start together and a ends first",
		func(e edges) bool { return e.startToStart == 0 && e.endToEnd < 0 }, [2]int{10, 15}},
	{"started_by", "both start together and b ends first",
		func(e edges) bool { return e.startToStart == 0 && e.endToEnd > 0 }, [2]int{10, 25}},
	{"during", "a starts after b starts and ends before b ends",
		func(e edges) bool { return e.startToStart > 0 && e.endToEnd < 0 }, [2]int{12, 18}},
	{"contains", "a starts before b starts and ends after b ends",
		func(e edges) bool { return e.startToStart < 0 && e.endToEnd > 0 }, [2]int{5, 25}},
	{"finishes", "both end together and a starts later",
		func(e edges) bool { return e.startToStart > 0 && e.endToEnd == 0 }, [2]int{15, 20}},
	{"finished_by", "both end together and b starts later",
		func(e edges) bool { return e.startToStart < 0 && e.endToEnd == 0 }, [2]int{5, 20}},
	{"equals", "both start together and end together",
		func(e edges) bool { return e.startToStart == 0 && e.endToEnd == 0 }, [2]int{10, 20}},
	{"intersects", "they share at least one instant, be it only an edge",
		func(e edges) bool { return e.endToStart >= 0 && e.startToEnd <= 0 }, [2]int{20, 25}},
}

func intervalFunctions() []Function {
	times := []Param{param("a_start", timeType), param("a_end", timeType), param("b_start", timeType), param("b_end", timeType)}
	tolerant := append(slices.Clip(times), param("tolerance", durationType))
	var functions []Function
	for _, relation := range allens {
		functions = append(functions, Function{
			Name:       "interval." + relation.name,
			Doc:        "Whether " + relation.doc + ".",
			Intervals:  true,
			Signatures: []Signature{fallible(boolType, relation.test, times...), fallible(boolType, relation.test, tolerant...)},
			Examples: []Example{{
				fmt.Sprintf("interval.%s(from%dto%d, from10to20)", relation.name, relation.example[0], relation.example[1]), "true",
			}},
		})
	}
	return functions
}

func (a allen) test(c *Call) (value.Value, error) {
	const aStart, aEnd, bStart, bEnd, toleranceArg = 0, 1, 2, 3, 4
	tolerance := int64(0)
	if len(c.Args) > toleranceArg {
		tolerance = c.Args[toleranceArg].Int()
		if tolerance < 0 {
			return missing, errTolerance
		}
	}
	order := func(i, j int) int {
		x, y := c.Args[i].Int(), c.Args[j].Int()
		if uint64(max(x, y)-min(x, y)) <= uint64(tolerance) { // unsigned, as two times can be more than 292 years apart
			return 0
		}
		return cmp.Compare(x, y)
	}
	return value.OfBool(a.holds(edges{order(aStart, bStart), order(aEnd, bEnd), order(aEnd, bStart), order(aStart, bEnd)})), nil
}
