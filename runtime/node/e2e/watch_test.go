package e2e

import (
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// problem waits for a `problem:` line of `cep status --check` that has all these parts.
func (c *cluster) problem(parts ...string) {
	c.t.Helper()
	var p *process
	defer func() {
		if c.t.Failed() {
			c.t.Log(&p.out, &p.errors)
		}
	}()
	await(c.t, "a problem that says "+strings.Join(parts, " … "), func() bool {
		p = c.cep("status", "--check")
		return p.exitCode() == 1 && slices.ContainsFunc(p.out.lines(), func(line string) bool {
			return strings.HasPrefix(line, "problem: ") && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) })
		})
	})
}

var listenerURL = regexp.MustCompile(`url=(http://127\.0\.0\.1:\d+)`)

// consoleURL returns the address of a node that has --http.
func (n *node) consoleURL() string {
	n.t.Helper()
	n.says("url=")
	return listenerURL.FindStringSubmatch(n.errors.String())[1]
}

// get asks a node that has --http.
func (n *node) get(path string) (code int, body string) {
	n.t.Helper()
	response, err := http.Get(n.consoleURL() + path)
	if err != nil {
		n.t.Fatal(err)
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		n.t.Fatal(err)
	}
	return response.StatusCode, string(content)
}

var sampleLine = regexp.MustCompile(`(?m)^(cep_.*) (\S+)$`)

// samples returns a node's metrics, by name and labels.
func (n *node) samples() map[string]float64 {
	n.t.Helper()
	_, body := n.get("/metrics")
	samples := map[string]float64{}
	for _, found := range sampleLine.FindAllStringSubmatch(body, -1) {
		samples[found[1]], _ = strconv.ParseFloat(found[2], 64)
	}
	return samples
}
