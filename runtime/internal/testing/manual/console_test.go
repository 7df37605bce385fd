package manual

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/testing/project"
	"cep/runtime/internal/testing/pulsartest"
)

// onPulsar is how a page's commands find the broker. The test gives them a namespace on its own.
const onPulsar = "export CEP_PULSAR=pulsar://localhost:6650"

// Where a page's server listens, and where its first node gossips. The test gives each a port of its own.
const (
	onServer = "127.0.0.1:7070"
	onGossip = "127.0.0.1:7946"
)

// clusterPatience is how long a cluster or a server may take to come to what a page shows.
const clusterPatience = time.Minute

var (
	// savedAs finds the redirection with which a block's info ends, if the block is a file's text.
	savedAs = regexp.MustCompile(` (>>? \S+)$`)
	// looks matches a command that changes nothing, which a reader would repeat if it came too soon.
	looks = regexp.MustCompile(`^(cep (tail|status|inspect|history)|cat)\b`)
)

func TestConsoles(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	commands := t.TempDir()
	project.Run(t, project.Path(), "go", "build", "-pgo=off", "-o", commands, "./cmd/cep", "./cmd/cepc")
	t.Setenv("PATH", commands+string(os.PathListSeparator)+os.Getenv("PATH"))
	for _, path := range pages(t) {
		if blocks := fencedBlocks(read(t, path)); slices.ContainsFunc(blocks, func(b block) bool { return b.info == "console" }) {
			t.Run(filepath.Base(path), func(t *testing.T) { followPage(t, blocks) })
		}
	}
}

// followPage types what a reader of the page would.
func followPage(t *testing.T, blocks []block) {
	var pulsar *pulsartest.Pulsar
	if slices.ContainsFunc(blocks, func(b block) bool { return slices.Contains(commandsOf(b), onPulsar) }) {
		pulsar = new(pulsartest.New(t))
	}
	sh, server := startShell(t), freeAddress(t)
	addresses := strings.NewReplacer(onServer, server, onGossip, freeAddress(t))
	sh.run("export CEP_LISTEN=" + server + "\n")
	isLive := pulsar != nil || slices.ContainsFunc(blocks, func(b block) bool { return strings.Contains(b.text, "$ cep serve") })
	for _, b := range blocks {
		if file := savedAs.FindStringSubmatch(b.info); file != nil {
			sh.run("cat " + file[1] + " <<'END'\n" + b.text + "END\n")
		}
		commands := commandsOf(b)
		if len(commands) == 0 {
			continue
		}
		mayRepeat := isLive && !slices.ContainsFunc(commands, func(c string) bool { return !looks.MatchString(c) })
		printed := sh.run(script(commands, pulsar, addresses))
		for start := time.Now(); mayRepeat && !fits(printed, b.text) && time.Since(start) < clusterPatience; {
			time.Sleep(100 * time.Millisecond)
			printed = sh.run(script(commands, pulsar, addresses))
		}
		if !fits(printed, b.text) {
			t.Fatalf("line %d: got\n%swant\n%s", b.line, printed, b.text)
		}
	}
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

func commandsOf(b block) (commands []string) {
	for line := range strings.SplitSeq(b.text, "\n") {
		if command, ok := strings.CutPrefix(line, "$ "); ok && b.info == "console" {
			commands = append(commands, command)
		}
	}
	return commands
}

// script prints each command before that runs, as a terminal shows it.
func script(commands []string, pulsar *pulsartest.Pulsar, addresses *strings.Replacer) string {
	var s strings.Builder
	for _, command := range commands {
		s.WriteString("cat <<'END'\n$ " + command + "\nEND\n")
		if command == onPulsar {
			command = "export CEP_PULSAR=" + pulsar.URL + " CEP_ADMIN=" + pulsar.AdminURL + " CEP_NAMESPACE=" + pulsar.Namespace
		}
		s.WriteString(addresses.Replace(command) + "\n")
	}
	return s.String()
}

// fits reports whether a text is what a page shows. There … stands for a part of a line, or on its own for any lines.
func fits(text, shown string) bool {
	pattern := strings.NewReplacer("\n…\n", `\n(?:.*\n)*`, "…", ".*").Replace(regexp.QuoteMeta(shown))
	return regexp.MustCompile(`\A` + pattern + `\z`).MatchString(text)
}
