package cli

import (
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/alecthomas/kong"
)

// An exampler is a command, or a program's list of them, whose help opens with
// an example: one or more command lines, in which {name} stands for the program.
type exampler interface{ Example() string }

func printHelp(options kong.HelpOptions, ctx *kong.Context) error {
	node := ctx.Selected()
	if node == nil {
		node = ctx.Model.Node
	}
	if command, ok := node.Target.Addr().Interface().(exampler); ok {
		example := strings.ReplaceAll(strings.TrimSpace(command.Example()), "{name}", ctx.Model.Name)
		fmt.Fprintf(ctx.Stdout, "Example:\n  %s\n\n", strings.ReplaceAll(example, "\n", "\n  "))
	}
	return kong.DefaultHelpPrinter(options, ctx)
}

// version is set in a release, with -ldflags "-X cep/cmd/internal/cli.version=…".
var version string

// Version returns the release, or else what Go recorded about the build.
func Version() string {
	if version != "" {
		return version
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
