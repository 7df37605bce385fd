package diag

// The codes from E0500 to E0599 are for events, channels and tables, and those from E0600 on for limits.
var (
	BadAttribute = define(Code{
		ID:    "E0501",
		Title: "attribute that does not fit",
		Explanation: `
@key, @id, @order, @time, @start and @end take no argument. The last three need a field
of type time, and @order an int; an event has at most one of each of these four.
@from, @format, @zone and @missing take a text and say how a field is
read, so a computed field has none. @missing and @lenient need an optional field.
@tag and @pattern follow the event's name, as @lenient may. A field that is read from
a log must name a cell of its format, or a group of its type's pattern.`,
		Example: `
event Login {
  user: string @key
  at:   int    @time
}`,
	})

	BadChannel = define(Code{
		ID:    "E0502",
		Title: "channel that is not allowed",
		Explanation: `
A channel is read "from" a topic, written "to" one, or local. Only input has a
lateness or a format. A type may come in by several channels but goes out by one. The
types of one channel have different tags, or else patterns, which one of them may lack.
A passive channel is input that no rule reads, except through a table.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

channel logins: Login from "logins" to "archive"`,
	})

	BadTable = define(Code{
		ID:    "E0503",
		Title: "table that is not allowed",
		Explanation: `
A table has a key: that of its "by", or else of its type. A live one follows events,
and needs a "ttl". A fixed one is read "from" a file when the program is compiled;
each row must be a sound event of its type, and none expires or is deleted.
The field of "by network(FIELD)" is a string, such as "10.1.0.0/16" or one address.`,
		Example: `
event Rate {
  at:    time @time
  value: float
}

table rates: Rate ttl 1d`,
	})

	HiddenTag = define(Code{
		ID:    "W0501",
		Title: "field in the place of a tag",
		Explanation: `
On a channel of several types, a result's payload names its type in the member "type",
or in the channel's "tag". A field of that name keeps its own value, so a reader that
goes by the payload would take the result for another type, or pass over it.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
}

channel alerts: Seen | Alert to "alerts"

rule watch {
  on Login
  emit Seen { user }
  emit Alert { user, type: "login" }
}`,
	})

	NoSuchCell = define(Code{
		ID:    "W0502",
		Title: "field that no line can fill",
		Explanation: `
Each line of a log gives the cells of its channel's format, and the named groups of its
type's @pattern. An optional field that reads any other name is always missing.`,
		Example: `
channel web: Hit from "web" format "access"

event Hit {
  time:    time @time
  referer: string?
}`,
	})

	TooLarge = define(Code{
		ID:    "E0601",
		Title: "beyond a limit",
		Explanation: `
Every part of a program has a limit, well above ordinary use, so that a slip cannot
exhaust the compiler or the nodes that run it. The message gives the limit and the
help a way to stay within it.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on w: Login over hopping(3650d, 1ms)
  emit Logins { user, total: count(w) }
}`,
	})
)
