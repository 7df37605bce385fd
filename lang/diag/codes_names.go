package diag

// The codes from E0200 to E0299 are for names that mean nothing, or not what they should.
var (
	UnknownName = define(Code{
		ID:    "E0201",
		Title: "unknown name",
		Explanation: `
A bare name is a const, a state, a function's parameter or, in a rule, a part of its
key, a source, a let, "now" or "started". An event's fields are bare names only in
the filter of their source; elsewhere they follow the source's name and a dot.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on l: Login
  where not ok
  emit Alert { user }
}`,
	})

	UnknownType = define(Code{
		ID:    "E0202",
		Title: "unknown type",
		Explanation: `
An event type exists if an "event" declares it or a rule emits it, in any file of
the program. The other types are bool, int, float, decimal, string, time, duration,
lists such as [int], maps such as map[int], and records such as { a: int }.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on Logon
  emit Alert { user }
}`,
	})

	UnknownField = define(Code{
		ID:    "E0203",
		Title: "unknown field",
		Explanation: `
Only declared fields can be read, whatever else the input holds. Add the field to
the event's declaration, or mend its spelling. An inferred type has the fields that
its emits give it, and the key of the rules that emit it. A list has no fields: go
through its items, as in any(i.qty > 0 for i in o.items).`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on l: Login(not l.okay)
  emit Alert { user }
}`,
	})

	UnknownFunction = define(Code{
		ID:    "E0204",
		Title: "unknown function",
		Explanation: `
A call names an aggregate, a function that the program declares, or one of the
library. Most of the library's have a module, and their subject is the first
argument: values have no methods.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on Login(lower(user) == "root")
  emit Alert { user }
}`,
	})

	DuplicateName = define(Code{
		ID:    "E0205",
		Title: "name that is already taken",
		Explanation: `
All files of a program share their names. Event types, rules, channels and functions
each have a set of their own, while consts, states and tables share one. Within a
rule, every source and let needs its own name, as does every field of a record.`,
		Example: `
const limit = 5
const limit = 10`,
	})

	AmbiguousName = define(Code{
		ID:    "E0206",
		Title: "name with two meanings",
		Explanation: `
In a filter a bare name is a field of the event being tested. If a const, a let or a
state has the same name, either might be meant, so neither is chosen. Reach the
field through the source's name, or rename the other.`,
		Example: `
const user = "root"

event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on Login(user == "root")
  emit Alert { user }
}`,
	})

	OutOfReach = define(Code{
		ID:    "E0207",
		Title: "name that cannot be used here",
		Explanation: `
The name exists, but has no value at this place. In a rule a name is bound before it
is used, and the event of a "no" or an "unless" is never part of a match. A computed field
is worked out before its event has a place in time, so it reads only that event, consts
and fixed tables, also through the functions that it calls.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on a: Login(at < b.at)
  then b: Login
  within 1m
  emit Alert { user }
}`,
	})

	CircularDefinition = define(Code{
		ID:    "E0208",
		Title: "declaration that depends on itself",
		Explanation: `
A const cannot be worked out from itself, an event type cannot contain itself, and
a function cannot call itself, directly or through others. Without recursion the
work for each event has a bound that is known when the program is compiled.`,
		Example: `
func factorial(n: int): int = if n < 2 then 1 else n * factorial(n - 1)`,
	})

	UnreadableFile = define(Code{
		ID:    "E0209",
		Title: "file that cannot be read",
		Explanation: `
The path of an import or of a fixed table is relative to the file in which it
stands, whatever the current folder is. It includes the extension.`,
		Example: `
import "./nowhere.cep"`,
	})
)
