package diag

// The codes from E0300 to E0399 are for expressions.
var (
	TypeMismatch = define(Code{
		ID:    "E0301",
		Title: "value of the wrong type",
		Explanation: `
The only conversions that need no call are from an int to a float or a decimal, and
of a number literal to the type that its place needs. For the others there are int,
float, decimal and string. A duration always has a unit, as in 30s. A json becomes a
string, a number or a bool by itself, but no time, duration or record.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on Login
  throttle 30
  emit Alert { user }
}`,
	})

	BadOperands = define(Code{
		ID:    "E0302",
		Title: "operator that does not fit its operands",
		Explanation: `
Both sides of a comparison have one type. Arithmetic is for numbers, times and
durations. Floats and decimals do not mix, because that would silently make an
exact amount inexact: convert one of them.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on Login(ok == "true")
  emit Alert { user }
}`,
	})

	BadArguments = define(Code{
		ID:    "E0303",
		Title: "arguments that do not fit",
		Explanation: `
A call needs the number and the types of arguments that the function is declared
with, and a table is given one value for each part of its key. The help shows the
ways to call it.`,
		Example: `
const short = strings.slice(3, "abcdef")`,
	})

	NotConstant = define(Code{
		ID:    "E0304",
		Title: "value that is not known when compiling",
		Explanation: `
Durations and counts in a rule's clauses, initial values and consts are fixed when
the program is compiled. That is how each rule's memory can be bounded. They may use
literals, consts and functions. A bound that differs from event to event is a
condition: put it in a filter or a "where", under a fixed one.`,
		Example: `
const began = now`,
	})

	BadConstant = define(Code{
		ID:    "E0305",
		Title: "constant that cannot be used",
		Explanation: `
A value that is known when compiling is checked then, and not when the first event
arrives: numbers must fit their type, windows must have a length, and patterns,
networks, zones and time layouts must be well formed.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on Login(regex.match(user, "(root"))
  emit Alert { user }
}`,
	})

	CollectionAsValue = define(Code{
		ID:    "E0306",
		Title: "collection outside an aggregate",
		Explanation: `
The name of a window or of a repetition stands for many events, so it can only be
read by an aggregate, such as count(w), sum(w.amount) or collect(w.id). The newest
event is last(w), and the oldest first(w).`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on w: Login over sliding(1m)
  where w.ok
  emit Alert { user }
}`,
	})

	BadAggregate = define(Code{
		ID:    "E0307",
		Title: "aggregate that does not fit its argument",
		Explanation: `
An aggregate's argument names exactly one collection, and is worked out for each of
its events. A list in a field is not a collection: go through it with "for", as in
sum(i.qty for i in o.items). The lesser and the greater of two values are math.min
and math.max.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on l: Login
  where count(l) > 5
  emit Alert { user }
}`,
	})

	BadLoop = define(Code{
		ID:    "E0308",
		Title: "for or each over what it cannot go through",
		Explanation: `
"for" and "each" go through a list, a collection, a fixed table or a json with one
name, and through a map or a json object with two, for the key and the value. A live
table has no order and no bound, so it only answers lookups. A "for" stands between
[ and ], or as the argument of an aggregate.`,
		Example: `
event Order {
  at:     time @time
  prices: map[decimal]
}

rule total {
  on o: Order
  emit Total { sum: sum(p for p in o.prices) }
}`,
	})

	CountsCondition = define(Code{
		ID:    "W0301",
		Title: "count of a condition",
		Explanation: `
count counts the values that are not missing, and a condition is never missing. So
it counts the false ones too. Add up ones and zeros with sum, or let only the
wanted events into the window by its filter.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on w: Login over sliding(1m)
  where count(not w.ok) > 5
  emit Alert { user }
}`,
	})
)
