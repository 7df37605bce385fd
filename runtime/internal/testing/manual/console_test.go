package manual

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cep/runtime/internal/testing/project"
)

// savedAs finds the redirection with which a block's info ends, if the block is a file's text.
var savedAs = regexp.MustCompile(` (>>? \S+)$`)

// endOfBlock is what the script prints after each console block.
const endOfBlock = "(the end of a block)\n"

func TestConsoles(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	commands := t.TempDir()
	project.Run(t, project.Path(), "go", "build", "-pgo=off", "-o", commands, "./cmd/cep", "./cmd/cepc")
	t.Setenv("PATH", commands+string(os.PathListSeparator)+os.Getenv("PATH"))
	for _, path := range pages(t) {
		blocks := fencedBlocks(read(t, path))
		consoles := slices.DeleteFunc(slices.Clone(blocks), func(b block) bool { return b.info != "console" })
		if len(consoles) == 0 {
			continue
		}
		folder := t.TempDir()
		if err := os.CopyFS(filepath.Join(folder, "examples"), os.DirFS(project.Path("examples"))); err != nil {
			t.Fatal(err)
		}
		printed := strings.Split(project.Run(t, folder, "bash", "-c", script(blocks)), endOfBlock)
		for i, console := range consoles {
			if !fits(printed[i], console.text) {
				t.Errorf("%s:%d: got\n%swant\n%s", filepath.Base(path), console.line, printed[i], console.text)
			}
		}
	}
}

// script returns what a reader of the page would type. It prints each command before that runs, as a terminal shows it.
func script(blocks []block) string {
	var s strings.Builder
	s.WriteString("exec 2>&1\n")
	for _, b := range blocks {
		if file := savedAs.FindStringSubmatch(b.info); file != nil {
			fmt.Fprintf(&s, "cat %s <<'END'\n%sEND\n", file[1], b.text)
		}
		if b.info != "console" {
			continue
		}
		for line := range strings.Lines(b.text) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				fmt.Fprintf(&s, "cat <<'END'\n%sEND\n%s", line, command)
			}
		}
		fmt.Fprintf(&s, "printf '%s'\n", endOfBlock)
	}
	return s.String()
}

// fits reports whether a text is what a page shows. There … stands for a part of a line, or on its own for any lines.
func fits(text, shown string) bool {
	pattern := strings.NewReplacer("\n…\n", `\n(?:.*\n)*`, "…", ".*").Replace(regexp.QuoteMeta(shown))
	return regexp.MustCompile(`\A` + pattern + `\z`).MatchString(text)
}
