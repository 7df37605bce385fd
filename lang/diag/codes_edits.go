package diag

// The codes for `@was`.
var (
	BadEarlierName = define(Code{
		ID:    "E0504",
		Title: "earlier name that cannot be",
		Explanation: `
@was("old") says what a rule, state, table or event used to be called, so that its
state outlives the renaming. It takes one bare name, which is not the present one.
The state can go to only one of them, so no two declarations of a kind have the same
@was, in any of the program's files. Two may swap their names, each with a @was of
the other.`,
		Example: `
state points @was("total"): int = 0 global ttl never
state bonus @was("total"): int = 0 global ttl never`,
	})

	EarlierNameInUse = define(Code{
		ID:    "W0503",
		Title: "earlier name that is still in use",
		Explanation: `
@was moves state, and does not copy it. What now has the earlier name is taken for new,
and starts empty. If that is meant, remove the @was once the program runs. If the one
with the @was is a copy, remove it now: the copy then starts empty instead.`,
		Example: `
state points @was("total"): int = 0 global ttl never
state total: int = 0 global ttl never`,
	})
)
