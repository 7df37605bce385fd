package console

import (
	"context"
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

var screenshots = flag.String("screenshots", "", "a `folder` for pictures of the page")

func findChromium(t *testing.T) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatal("the status page is tested in Chromium, which is not on the PATH")
	}
	t.Skip("the status page is not tested in a browser, since Chromium is not on the PATH")
	return ""
}

// browse opens the page that first serves, lets it run for some virtual seconds while later answers,
// and returns the document as it then is.
func browse(t *testing.T, first, later http.Handler, window string) string {
	chromium := findChromium(t)
	var loads atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" && loads.Add(1) > 1 {
			later.ServeHTTP(w, r)
		} else {
			first.ServeHTTP(w, r)
		}
	}))
	defer server.Close()

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(),
		"--window-size=" + window, "--virtual-time-budget=2500", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root otherwise
	}
	if *screenshots != "" {
		args = append(args, "--screenshot="+filepath.Join(*screenshots, t.Name()+".png"))
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var log strings.Builder
	command := exec.CommandContext(ctx, chromium, append(args, server.URL)...)
	command.Stderr = &log
	document, err := command.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &log)
	}
	return string(document)
}

func expectParts(t *testing.T, document string, present map[string]bool) {
	t.Helper()
	for part, want := range present {
		if strings.Contains(document, part) != want {
			t.Errorf("%q should be present: %t, in\n%s", part, want, document)
		}
	}
}

const hiddenBanner = `role="alert" hidden`

func TestPageFollowsTheCluster(t *testing.T) {
	expectParts(t, browse(t, serving(troubled()), serving(sample()), "1280,1000"), map[string]bool{
		">Running<": true, "12,000/s": true, "<td>birch</td><td>alder</td>": true, hiddenBanner: true,
		"Needs attention": false, "backlog quota": false, "eu/0": false,
	})
}

func TestPageShowsTextAsText(t *testing.T) {
	nodes := troubled()
	nodes[0].Problems = append(nodes[0].Problems, `key <img src=x onerror="alert(1)"> is too large`)
	nodes[0].Rules[0].Name = "</td><b>bold"
	expectParts(t, browse(t, serving(sample()), serving(nodes), "1280,1200"), map[string]bool{
		"Needs attention": true, "silent for 9s": true, "waiting for slots 1 and 3": true,
		"key &lt;img src=x": true, "&lt;b&gt;bold": true, "<img": false, "<b>": false,
	})
}

func TestPageSaysWhenTheNodeIsGone(t *testing.T) {
	gone := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	expectParts(t, browse(t, serving(sample()), gone, "500,1100"), map[string]bool{
		"does not answer": true, hiddenBanner: false, "brute_force": true,
	})
}
