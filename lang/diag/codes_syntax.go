package diag

import "strings"

// The codes from E0100 to E0199 are for text that does not parse.
var (
	UnexpectedToken = define(Code{
		ID:    "E0101",
		Title: "unexpected word or symbol",
		Explanation: `
The text does not follow the language's grammar at this place. The message says
what could stand there, and the help shows the shape of the declaration or clause.
The rest of that declaration is passed over, so more may show once this is mended.`,
		Example: `
event Login {
  user string @key
  at:  time   @time
}`,
	})

	BadCharacter = define(Code{
		ID:    "E0102",
		Title: "character that is not part of the language",
		Explanation: `
A program is UTF-8 text. Outside strings and comments it holds names, numbers and
the language's own symbols. Logic is spelled "and", "or" and "not", text stands in
straight double quotes or backticks, and nothing ends a statement.`,
		Example: `const both = true && false`,
	})

	Unclosed = define(Code{
		ID:    "E0103",
		Title: "string or comment that never ends",
		Explanation: `
A string in double quotes ends on the line where it starts. Write \n for a line
break in it, or use backticks, which may span lines. A comment that opens with /*
ends at the first */.`,
		Example: `const greeting = "hello`,
	})

	BadEscape = define(Code{
		ID:    "E0104",
		Title: "unknown escape in a string",
		Explanation: `
In double quotes the escapes are \n \r \t \" \\ \$ and \uXXXX. Any other is refused
so that a backslash is never lost in silence. Regular expressions and Windows paths
are best written in backticks, where a backslash is only a backslash.`,
		Example: `const digits = "\d+"`,
	})

	BadNumber = define(Code{
		ID:    "E0105",
		Title: "malformed number or duration",
		Explanation: `
A number is written 12, 0.5, 1e6 or 1_000_000. A duration is one or more numbers
that each have a unit, with no spaces: 250ms, 1h30m, 7d.
The units are d, h, m, s, ms, us and ns, and a duration is at most 292 years.`,
		Example: `const patience = 5min`,
	})

	TooDeep = define(Code{
		ID:    "E0106",
		Title: "expression or type nested too deeply",
		Explanation: `
Brackets, calls and prefix operators nest at most 100 deep, and one expression
chains at most 1000 operators. Name the parts with "let", "const" or "func", and
test a value against many others with "in" and a list.`,
		Example: "const deep = " + strings.Repeat("(", 101) + "1" + strings.Repeat(")", 101),
	})

	ChainedComparison = define(Code{
		ID:    "E0107",
		Title: "chained comparison",
		Explanation: `
A comparison has two sides. To test that a value lies between two others, join two
comparisons with "and".`,
		Example: `func mild(temp: float): bool = 10 < temp < 25`,
	})

	NotPlainText = define(Code{
		ID:    "E0108",
		Title: "interpolation where fixed text is needed",
		Explanation: `
Paths, topics, tags, zones and the arguments of attributes are fixed when the program
is compiled, so they cannot hold ${...}. For the two characters themselves, write \${.`,
		Example: `import "./${name}.cep"`,
	})

	SourceTooLarge = define(Code{
		ID:    "E0109",
		Title: "name or file too long",
		Explanation: `
A name has at most 255 bytes and a source file at most 16 MiB. Split a larger program
into files that import each other, and keep long lists of values in a fixed table.`,
		Example: "const " + strings.Repeat("n", 256) + " = 1",
	})
)
