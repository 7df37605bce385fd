package reference

import (
	"math"
	"math/big"
	"slices"
	"strconv"

	"cep/compiler/network"
	"cep/lang/value"
)

func (in scope) aggregate(e *network.Expr) value.Value {
	if in.world.tooBusy {
		return missing
	}
	events, edges := in.collection(e.Index)
	if in.work != nil {
		in.world.rescans += len(events)
		in.world.tooBusy = in.world.tooBusy || in.world.rescans > maxRescans
	}
	if in.work != nil && (e.ListsEvents() || e.HasFreeVar()) { // a loop pays for going through the collection again
		*in.work += len(events) * in.world.steps(e.Args[0])
		if *in.work > network.MaxSteps {
			return missing
		}
	}
	var values []value.Value
	each := in
	if in.Sources[e.Index].Window != nil && e.Args[0].OfItemAlone() {
		each.witness, each.work = nil, nil // it was worked out as each event entered
	}
	for _, each.item = range events {
		if v := each.eval(e.Args[0]); e.Name == "top" || e.Name == "bottom" {
			values = append(values, value.OfRecord([]value.Value{v, each.item.record()}))
		} else if !v.IsMissing() {
			values = append(values, v)
		}
	}
	switch {
	case len(values) > 0 && e.Name == "window_start":
		return value.OfTime(edges.start)
	case len(values) > 0 && e.Name == "window_end":
		return value.OfTime(edges.end)
	}
	return in.summarise(e, values)
}

// summarise returns an aggregate of some values, of which none is missing.
func (in scope) summarise(e *network.Expr, values []value.Value) value.Value {
	switch e.Name {
	case "count":
		return value.OfInt(int64(len(values)))
	case "count_distinct":
		return value.OfInt(int64(len(distinct(values))))
	case "sum":
		return in.fitted(total(values), e.Type.Kind)
	case "any":
		return value.OfBool(slices.ContainsFunc(values, value.Value.Bool))
	case "all":
		return value.OfBool(!slices.ContainsFunc(values, func(v value.Value) bool { return !v.Bool() }))
	case "collect", "events":
		return value.OfList(values)
	case "top", "bottom":
		return best(values, e.Name == "top", in.eval(e.Args[1]).Int())
	}
	if len(values) == 0 {
		return missing
	}
	switch e.Name {
	case "first":
		return values[0]
	case "last":
		return values[len(values)-1]
	case "min":
		return slices.MinFunc(values, value.Compare)
	case "max":
		return slices.MaxFunc(values, value.Compare)
	case "avg":
		return rounded(mean(values), e.Type.Kind)
	case "stddev":
		return deviation(values)
	case "percentile":
		return percentile(values, in.eval(e.Args[1]).Float())
	}
	panic("unknown aggregate " + e.Name)
}

// best takes records of a value and an item, oldest first, and picks the item of the best value again and again.
func best(pairs []value.Value, greatest bool, most int64) value.Value {
	pairs = slices.DeleteFunc(pairs, func(pair value.Value) bool { return pair.Field(0).IsMissing() })
	var items []value.Value
	for len(pairs) > 0 && int64(len(items)) < most {
		winner := 0
		for i, pair := range pairs {
			if beats(pair.Field(0), pairs[winner].Field(0), greatest) {
				winner = i
			}
		}
		items = append(items, pairs[winner].Field(1))
		pairs = slices.Delete(pairs, winner, winner+1)
	}
	return value.OfList(items)
}

// beats reports whether a ranks before b. Lists go item by item, and a missing item loses to any other.
func beats(a, b value.Value, greatest bool) bool {
	if a.IsMissing() || b.IsMissing() {
		return !a.IsMissing()
	}
	if a.Kind() == value.List || a.Kind() == value.Record {
		for i := range min(len(a.Elems()), len(b.Elems())) {
			if x, y := a.Elems()[i], b.Elems()[i]; value.Compare(x, y) != 0 {
				return beats(x, y, greatest)
			}
		}
	}
	order := value.Compare(a, b)
	return greatest && order > 0 || !greatest && order < 0
}

func total(values []value.Value) *big.Rat {
	sum := new(big.Rat)
	for _, v := range values {
		sum.Add(sum, exact(v))
	}
	return sum
}

func mean(values []value.Value) *big.Rat {
	sum := total(values)
	return sum.Quo(sum, big.NewRat(int64(len(values)), 1))
}

// deviation is the root of the sample variance, which is exact until it is rounded to a float's 53 bits.
func deviation(values []value.Value) value.Value {
	if len(values) < 2 {
		return missing
	}
	centre, squares := mean(values), new(big.Rat)
	for _, v := range values {
		distance := new(big.Rat).Sub(exact(v), centre)
		squares.Add(squares, distance.Mul(distance, distance))
	}
	variance := new(big.Float).SetPrec(53).SetRat(squares.Quo(squares, big.NewRat(int64(len(values)-1), 1)))
	// A variance can be beyond a float when its root is not, so an even power of two is taken out of it.
	half := variance.MantExp(nil) / 2
	rest, _ := variance.SetMantExp(variance, -2*half).Float64()
	if root := math.Ldexp(math.Sqrt(rest), half); !math.IsInf(root, 0) {
		return value.OfFloat(root)
	}
	return missing
}

// percentile is the least value that at least that percentage of the values do not exceed.
func percentile(values []value.Value, percent float64) value.Value {
	written, _ := new(big.Rat).SetString(strconv.FormatFloat(percent, 'f', -1, 64))
	slices.SortFunc(values, value.Compare)
	rank := 1
	for big.NewRat(int64(100*rank), int64(len(values))).Cmp(written) < 0 {
		rank++
	}
	return values[rank-1]
}
