package diag

// FilesLeftOut is the one code that no single file can get, so its example shows the cure.
var FilesLeftOut = define(Code{
	ID:    "W0201",
	Title: "files that a folder leaves out",
	Explanation: `
As a program, the folder "rules" stands for the .cep files directly in it, so
the rules in "rules/web" would not run. Write "rules/..." for the folder with
all beneath it, or import what you need. A folder whose name starts with a dot
is left out in silence.`,
	Example: `
// With this in one of its files, a folder leaves nothing out.
import "./..."`,
})
