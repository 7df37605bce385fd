package shipped

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"cep/runtime/internal/testing/project"
)

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(project.Path(name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestPromtoolPassesTheAlerts(t *testing.T) {
	promtool := project.Tool(t, "promtool")
	project.Run(t, project.Path("deploy"), promtool, "check", "rules", "alerts.yml")
	project.Run(t, project.Path("deploy"), promtool, "test", "rules", "alerts_test.yml")
}

// The console's tests hold the manual's list of metrics to those that are really exported.
func TestEachAlertIsTestedAndReadsRealMetrics(t *testing.T) {
	rules, tests, manual := read(t, "deploy/alerts.yml"), read(t, "deploy/alerts_test.yml"), read(t, "docs/monitoring.md")
	alerts := regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(rules, -1)
	if len(alerts) == 0 {
		t.Fatal("there are no alerts")
	}
	for _, alert := range alerts {
		if !strings.Contains(tests, "alertname: "+alert[1]+"\n") {
			t.Errorf("%s has no test", alert[1])
		}
		if !strings.Contains(manual, "`"+alert[1]+"`") {
			t.Errorf("%s is not in the manual", alert[1])
		}
	}
	for _, metric := range regexp.MustCompile(`\bcep_\w+`).FindAllString(rules, -1) {
		if !strings.Contains(manual, "`"+metric+"`") {
			t.Errorf("an alert reads %s, which is no metric", metric)
		}
	}
}
