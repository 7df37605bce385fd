package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// completeWord, as the first argument, asks what may follow the other arguments.
// The scripts only relay that answer, so they never fall behind the program.
// Where there is none, the shell completes file names.
const completeWord = "__complete"

var scripts = map[string]string{
	"bash": `_{name}() {
  COMPREPLY=($("${COMP_WORDS[0]}" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _{name} {name}
`,
	"zsh": `#compdef {name}
_{name}() {
  local -a found
  found=(${(f)"$(${words[1]} __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _{name} ]]; then _{name}; else compdef _{name} {name}; fi
`,
	"fish": `function __{name}_complete
  set -l typed (commandline -ct)
  {name} __complete (commandline -opc)[2..] "$typed" 2>/dev/null
end
complete -c {name} -f -n '__{name}_complete | string length -q' -a '(__{name}_complete)'
`,
}

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionCmd) Example() string {
	return "source <({name} completion bash)\n{name} completion fish | source"
}

func (c completionCmd) Run(parsed *kong.Context, streams Streams) error {
	_, err := io.WriteString(streams.Out, strings.ReplaceAll(scripts[c.Shell], "{name}", parsed.Model.Name))
	return err
}

// printCandidates lists the ways to finish the last of the words.
func printCandidates(w io.Writer, root *kong.Node, words []string) {
	if len(words) == 0 {
		return
	}
	before, typed := words[:len(words)-1], words[len(words)-1]
	for _, candidate := range candidates(root, before, typed) {
		if candidate != "" && strings.HasPrefix(candidate, typed) {
			fmt.Fprintln(w, candidate)
		}
	}
}

func candidates(node *kong.Node, before []string, typed string) []string {
	for _, word := range before {
		if i := slices.IndexFunc(node.Children, func(c *kong.Node) bool { return c.Name == word }); i >= 0 {
			node = node.Children[i]
		}
	}
	var flags []string
	for _, flag := range slices.Concat(node.AllFlags(true)...) {
		if len(before) > 0 && !flag.IsBool() && slices.Contains([]string{"--" + flag.Name, "-" + string(flag.Short)}, before[len(before)-1]) {
			return flag.EnumSlice()
		}
		flags = append(flags, "--"+flag.Name)
	}
	if strings.HasPrefix(typed, "-") {
		return flags
	}
	var words []string
	for _, command := range node.Children {
		if !command.Hidden {
			words = append(words, command.Name)
		}
	}
	for _, argument := range node.Positional {
		words = append(words, argument.EnumSlice()...)
	}
	return words
}
