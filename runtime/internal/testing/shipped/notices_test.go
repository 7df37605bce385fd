package shipped

import (
	"regexp"
	"strings"
	"testing"

	"cep/runtime/internal/testing/project"
)

func TestNoticesCoverAllThatIsLinked(t *testing.T) {
	t.Setenv("CGO_ENABLED", "0")
	notices := project.Run(t, project.Path(), project.Path("deploy/notices"))

	modules := project.Run(t, project.Path(), "go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}@{{.Version}}{{end}}", "./cmd/...")
	for _, module := range strings.Fields(modules) {
		if module != "cep@" && !strings.Contains(notices, "======== "+module+": ") {
			t.Errorf("there is no licence of %s", module)
		}
	}
	for what, pattern := range map[string]string{
		"Go's own licence":               `= Go go.*: LICENSE\n\nCopyright 2009 The Go Authors`,
		"an Apache project's NOTICE":     `pulsar-client-go@.*: NOTICE\n\s+Apache Pulsar`,
		"the licence of a part":          `pebble/v2@.*: internal/arenaskl/LICENSE`,
		"the Mozilla Public License":     `hashicorp/serf@.*: LICENSE\n(.*\n){1,5}Mozilla Public License`,
		"the licence of the page editor": `(?i)codemirror.*/LICENSE\n\nMIT License`,
	} {
		if !regexp.MustCompile(pattern).MatchString(notices) {
			t.Errorf("the notices lack %s", what)
		}
	}
	if strings.Contains(notices, "chromedp") {
		t.Error("the notices name what only tests link")
	}
}
