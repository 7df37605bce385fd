package play

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEachExampleGivesItsGoldenResults(t *testing.T) {
	folder, _ := filepath.Abs("../../../examples")
	programs, _ := filepath.Glob(filepath.Join(folder, "*.cep"))
	c := start(t, Options{})
	first := c.open()
	equal(t, "the first", []string{first.Path, first.Sample[0]}, []string{"logins.cep", "logins.jsonl"})
	equal(t, "examples", len(first.Choices), len(programs))
	for _, name := range first.Choices {
		text := ask[opening](c, "/api/open?program="+name, nil).Text
		golden := content(filepath.Join(folder, strings.TrimSuffix(name, ".cep")+".golden"))
		equal(t, name, ask[overview](c, "/api/run?program="+name, body{"text": text}).Results, strings.Count(golden, "\n"))
	}
	equal(t, "files written", filesHere(), "")
}

func TestAFirstRuleRunsOnAnySample(t *testing.T) {
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	_, _ = z.Write([]byte(pingRows(2)))
	_ = z.Close()
	files := []string{
		"pings.jsonl.gz", zipped.String(), "seens.jsonl", pingRows(2), "untimed.jsonl", "{\"a\":1}\n{\"a\":2}\n",
		"sales.csv", "Sold at,Shop\n2026-03-01 09:00:00,a\n2026-03-01 09:00:01,b\n",
		"auth.log", "Mar  1 09:00:00 gate sshd[1]: one\nMar  1 09:00:01 gate sshd[1]: two\n",
	}
	for name, o := range map[string]Options{
		"compressed":       {Sample: []File{{Path: "pings.jsonl.gz"}}},
		"a name is taken":  {Sample: []File{{Path: "seens.jsonl"}}},
		"no time":          {Sample: []File{{Path: "untimed.jsonl"}}},
		"a log":            {Sample: []File{{Path: "auth.log"}}},
		"unlike files":     {Sample: []File{{Path: "sales.csv"}, {Path: "auth.log"}}},
		"a named channel":  {Sample: []File{{"shop", "sales.csv"}}},
		"named channels":   {Sample: []File{{"a", "seens.jsonl"}, {"b", "pings.jsonl.gz"}}},
		"a program to be":  {Program: "new/p.cep", Sample: []File{{Path: "sales.csv"}}},
		"a sample is near": {Program: "sales.cep"},
	} {
		t.Run(name, func(t *testing.T) {
			c := start(t, o, files...)
			opened := c.open()
			equal(t, "results of\n"+opened.Text, c.run(opened.Text).Results, 2)
			equal(t, "rows", ask[list[row]](c, "/api/rows", nil).Total, 2)
			c.agree("/api/save", body{"text": opened.Text})
			equal(t, "what is saved", content(opened.Path), opened.Text)
		})
	}
}

func TestAProgramWithNoSampleIsOnlyChecked(t *testing.T) {
	c := start(t, Options{Program: "new.cep"})
	text := c.open().Text
	equal(t, "mistakes", ask[checked](c, "/api/check", body{"text": text}).Mistakes, nil)
	c.refused("/api/run", body{"text": text}, "there is no sample")
}

func TestImportsTablesAndFolders(t *testing.T) {
	const rule = `import "lib/events.cep"
rule slow { on p: Ping(ms > (limits[host].ms ?? 0))  emit Slow {} }
`
	for _, root := range []string{"./rules/slow.cep", "rules", "rules/..."} {
		c := start(t, Options{Program: root, Sample: []File{{Path: "x.jsonl"}}}, "x.jsonl", pingRows(10), "rules/slow.cep", rule,
			"rules/lib/limits.csv", "host,ms\nh0,100\n", "rules/lib/events.cep", `event Ping { host: string @key  at: time @time  ms: int }
			event Limit { host: string  ms: int }
			table limits: Limit by host from "limits.csv"`)
		const slow = "?program=rules/slow.cep"
		edited := body{"text": strings.Replace(rule, "?? 0", "?? 2", 1), "case": "a"}
		equal(t, root, ask[overview](c, "/api/run"+slow, edited).Results, 4)
		equal(t, root, c.agree("/api/test"+slow, edited).Output, "1 passed, 0 failed\n")

		if err := os.WriteFile("rules/lib/events.cep", []byte("event Ping { at: tme }"), 0o666); err != nil {
			t.Fatal(err)
		}
		m := ask[checked](c, "/api/check"+slow, edited).Mistakes[0]
		equal(t, root, []any{m.Place, m.IsHere}, []any{"rules/lib/events.cep:1", false})
	}
}
