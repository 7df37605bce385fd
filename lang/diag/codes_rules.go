package diag

// The codes from E0400 to E0499 are for rules.
var (
	Incomplete = define(Code{
		ID:    "E0401",
		Title: "declaration that lacks a part",
		Explanation: `
A rule needs a trigger ("on", "when" or "every") and at least one "emit" or "set".
A "with" needs a name to be read by. A state needs an initial value unless its type
is optional.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on Login(not ok)
}`,
	})

	MisplacedClause = define(Code{
		ID:    "E0402",
		Title: "clause out of place",
		Explanation: `
A rule has one trigger, then any "with", "let" and "where", and then its actions.
"within", "deadline", "unless", "reuse" and "timeout" belong to a sequence, and
"clear" to a "when". Only steps, "unless", "with", "let", "where" and actions may be
repeated.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on l: Login
  emit Alert { user }
  where not l.ok
}`,
	})

	KeyMismatch = define(Code{
		ID:    "E0403",
		Title: "sources with different keys",
		Explanation: `
A rule keeps one session for each key, so all its sources must give it the same
key. Without "by", their @key fields must agree in names and types. With "by" the
rule has a key of its own, and a source whose field has another name says so with a
"by" of its own. "global" puts all events in one session.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

event Payment {
  payer: string @key
  at:    time   @time
}

rule watch {
  on Login
  then Payment
  within 1m
  emit Alert { user }
}`,
	})

	BadKey = define(Code{
		ID:    "E0404",
		Title: "field that cannot be a key",
		Explanation: `
Each part of a key is a string, number, bool, time or duration, and stands in it
once. To key by something inside a list, a map or a record, pick it out with @from
or in a computed field.`,
		Example: `
event Post {
  tags: [string] @key
  at:   time     @time
}`,
	})

	Unbounded = define(Code{
		ID:    "E0405",
		Title: "memory with no bound in time",
		Explanation: `
Whatever a program remembers must have a stated end. A sequence needs "within",
unless a "gap" bounds each wait; "and", a group, a "deadline" and a repetition with no
maximum always need it. A "when", a last(N) window, a state and a live table need a
"ttl", as does "every" in a rule with a key. To keep something for good, say so with
"ttl never".`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on Login(not ok)
  then Login(ok)
  emit Alert { user }
}`,
	})

	BadRepetition = define(Code{
		ID:    "E0406",
		Title: "repetition that is not allowed",
		Explanation: `
The first step of a rule or of a group cannot be optional, since its event starts the
attempt or the round. "any" cannot repeat, nor stand in a repeated group, since every
subset of the events would be a match. The source of a "no" or an "unless" cannot
repeat, since its first event ends the attempt.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on Login(ok)
  then any Login(not ok)+
  within 1m
  emit Alert { user }
}`,
	})

	BadGroup = define(Code{
		ID:    "E0407",
		Title: `group, "and" or "or" that is not allowed`,
		Explanation: `
"and" and "or" mix only with brackets, as in "(A or B) and C", and a side that repeats
needs them too, as in "(A{2}) and B". Each side ends in a step with a fixed number of
events, so that it is plain when it has finished. Sides cannot name each other, as they
may come in any order. A group starts with a source. A name, a "by" or a window belongs
to a source, and not to brackets. "no" and "unless" cover an "or", but no other group.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on a: Login(ok) and b: Login(at > a.at)
  within 1m
  emit Alert { user }
}`,
	})

	BadAbsence = define(Code{
		ID:    "E0408",
		Title: `"no" whose span is unclear`,
		Explanation: `
A "no" watches from the step before it to the step after it, so neither may be
optional. A last "no" after several steps needs a "gap". Under "within" alone it
would watch for whatever time the earlier steps had left over, which may be none.
A "next no" needs a step after it, as does any "no" in a repeated group or in a side
of "and" or "or".`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on Login(not ok)
  then Login(not ok)
  then no Login(ok)
  within 5m
  emit Alert { user }
}`,
	})

	BadPrev = define(Code{
		ID:    "E0409",
		Title: `"prev" where there is none`,
		Explanation: `
"prev" is the event that an attempt took last. It exists in "while" and "until", and in
a sequence's filters, except those that can test an attempt's first event. To
compare each event of a run with the one before, let a step of its own take the first,
or write "while prev == null or …".`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on run: Login(ok != prev.ok){3}
  within 1m
  emit Alert { user }
}`,
	})

	BadWindow = define(Code{
		ID:    "E0410",
		Title: "window that is not allowed",
		Explanation: `
A trigger takes sliding, last, latest, tumbling, hopping or session, and is then the
rule's only step. "with" takes sliding, last, latest, tumbling or prior. The filter of
a "last" window decides as each event arrives, so it cannot use other names of the
rule. A tumbling window with a zone is a whole number of days. Only
tumbling, hopping and "every" take an "offset".`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on Login
  with visit: Login over session(30m)
  where count(visit) > 5
  emit Alert { user }
}`,
	})

	BadWhen = define(Code{
		ID:    "E0411",
		Title: "condition that would not be tested",
		Explanation: `
A "when" is tested when one of the key's windows gains or loses an event, or a state
that it reads changes. The mere passing of time tests nothing, so it may not read
"now". For "nothing in the last ten minutes", count a sliding window of that length.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  with recent: Login over last(1)
  when now - last(recent).at > 10m
  emit Alert { user }
  ttl 1d
}`,
	})

	BadEmit = define(Code{
		ID:    "E0412",
		Title: "emit that does not fit its declared type",
		Explanation: `
An emit of a declared type gives each of its fields, except the computed ones. It
may leave out the time, which is then "now", the key's fields, if the rule's key has
parts of those names, and optional fields.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

event Alert {
  user:  string @key
  level: int
}

rule watch {
  on Login(not ok)
  emit Alert { user }
}`,
	})

	EmitsDisagree = define(Code{
		ID:    "E0413",
		Title: "emits that disagree",
		Explanation: `
A type that no "event" declares is inferred from its emits, so all of them must give
the same fields with the same types. A field may be null in some. Declaring the type
lets each emit leave optional fields out.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on Login(not ok)
  then Login(ok)
  within 1m
  timeout { emit Alert { user, level: "high" } }
  emit Alert { user, level: 1 }
}`,
	})

	Cycle = define(Code{
		ID:    "E0414",
		Title: "rules that feed themselves",
		Explanation: `
Events flow one way, so that each causes a bounded amount of work. A rule cannot
read what it emits, nor watch with "when" a state that it sets, whether directly or
through other rules and tables. Filters make no difference. A rule that uses "on"
may both read and set a state.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on Login(not ok)
  emit Login { ok: true }
}`,
	})

	SharedState = define(Code{
		ID:    "E0415",
		Title: "state used under another key or zone",
		Explanation: `
A state is part of a session, so every rule that reads or sets it has the state's
key, and all of them run in one zone. To reach it from a rule with another key,
emit an event, and handle that in a rule with the state's key. A table can be read
from any key.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

state logins: int = 0 global ttl never

rule watch {
  on Login
  set logins = logins + 1
}`,
	})

	BadCondition = define(Code{
		ID:    "E0416",
		Title: `"while" or "until" that is not allowed`,
		Explanation: `
One "while" or one "until" may follow a repetition. "until" is tested when an event
is taken, so its repetition cannot be optional. On a group either is tested when a
round finishes, so the round must end in a step with a fixed number of events.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on Login(not ok)
  then tries: Login* until ok
  within 1m
  emit Alert { user }
}`,
	})

	WaitsForDeadline = define(Code{
		ID:    "W0401",
		Title: "match that waits for its deadline",
		Explanation: `
A repetition takes every event that fits. As the last step, it cannot know that no
more will come until it has its maximum or its time is up, so the result may come
much later than the event that made it certain. With "while" it also ends at an event
that fails the condition, but none may come. An exact count or "until" fires at once.
A rule with a "deadline" has said when it fires, and gets no warning.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on Login(not ok){5,}
  within 10m
  emit Alert { user }
}`,
	})

	NeverHappens = define(Code{
		ID:    "W0402",
		Title: "clause that can never run",
		Explanation: `
This part of the program compiles, but no input can make it run: a "timeout" of a
sequence that is complete from its first event, a "when" on a state that no rule
sets, or a rule that waits for a type which no rule emits and no topic supplies.`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on Login(not ok)
  then no Login(ok)
  within 10m
  timeout { emit Alert { user } }
}`,
	})

	EndlessSession = define(Code{
		ID:    "W0403",
		Title: "session that may never end",
		Explanation: `
A session ends only when its key pauses, so time does not bound how long the rule
waits to fire. If it keeps its events, and not only totals, then at 1,000,000 it
fires early, a fault is reported, and a new one starts. Add "ttl never" to accept
that, or use a window of a fixed length.`,
		Example: `
event Click {
  user: string @key
  at:   time   @time
}

rule visits {
  on clicks: Click over session(30m)
  emit Visit { clicks: count(clicks) }
}`,
	})

	NeverStarts = define(Code{
		ID:    "W0404",
		Title: `"while" that no first event can pass`,
		Explanation: `
A "while" is tested for the first event of its repetition too. In a rule's first
step that event has no "prev", so a comparison with it is not true, and no attempt
starts. Let the first event through, as in "while prev == null or at > prev.at".`,
		Example: `
event Login {
  user: string @key
  at:   time   @time
  ok:   bool
}

rule watch {
  on run: Login{3} while at - prev.at < 1s
  within 1m
  emit Alert { user }
}`,
	})
)
