package e2e

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"cep/runtime/internal/testing/pulsartest"
)

// postedPings has results of events, of a window's state and of deadlines.
const postedPings = pings + `
channel pings: Ping from "pings" lateness 0s
rule often { with p: Ping over sliding(3s)  when count(p) >= 3  emit Often { n: count(p) }  ttl 1h }
`

// postUntilTaken sends a request again until it is answered, as a client with an Idempotency-Key may.
func postUntilTaken(s *server, path, body, key string) (code int, reply string) {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if code, reply = s.try(http.MethodPost, path, body, "Idempotency-Key", key); code != 0 && code != http.StatusServiceUnavailable {
			break
		}
	}
	return code, reply
}

func TestPostsReachAFileOnceThroughKills(t *testing.T) {
	t.Parallel()
	const kills, rowsEach = 5, 10
	program, out := write(t, "pings.cep", postedPings), filepath.Join(t.TempDir(), "results.jsonl")
	s := serve(t, program, "--idle", "never", "--to", out)
	var input strings.Builder
	var taken atomic.Int64
	var isDone atomic.Bool
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for n := 0; !isDone.Load(); n++ {
			body := ""
			for i := range rowsEach {
				body += ping(fmt.Sprint("d", rand.IntN(20)), noon.Add(time.Duration(n*rowsEach+i)*100*time.Millisecond))
			}
			body += fmt.Sprintf(`{"$clock":%q}`+"\n", noon.Add(time.Duration(n+1)*time.Second-time.Millisecond).Format(time.RFC3339Nano))
			input.WriteString(body)
			code, reply := postUntilTaken(s, "/v1/events?wait", body, fmt.Sprint(n))
			if code != http.StatusOK || !strings.Contains(reply, `"rejected":[]`) || strings.Count(reply, `"Seen"`) != rowsEach || strings.Contains(reply, "Silent") {
				t.Errorf("post %d: %d %s", n, code, reply)
				return
			}
			taken.Add(1)
		}
	}()
	for range kills {
		before := taken.Load()
		await(t, "more posts", func() bool { return taken.Load() > before+5 || t.Failed() })
		s.restart()
	}
	isDone.Store(true)
	<-ended

	end := fmt.Sprintf(`{"$clock":%q}`, noon.AddDate(0, 0, 1).Format(time.RFC3339))
	s.ask(http.MethodPost, "/v1/events", end)
	want := start(t, "run", program, write(t, "input.jsonl", input.String()+end)).wait(0)
	var got []string
	await(t, "the file to have all results", func() bool {
		text, _ := os.ReadFile(out)
		got = strings.Split(string(text), "\n")
		return len(got) > len(want)
	})
	if !slices.Equal(got[:len(got)-1], want) || !slices.Equal(s.results(len(want)), want) {
		t.Errorf("the file has %d results, which are not the %d of `cep run`", len(got)-1, len(want))
	}
}

func TestADecisionOutlastsAKillBeforeItsEffect(t *testing.T) {
	t.Parallel()
	s := serve(t, write(t, "pings.cep", strings.Replace(postedPings, "0s", "5s", 1)), "--idle", "never")
	body := strings.Repeat(ping("a", noon), 3)
	if code, reply := s.try(http.MethodPost, "/v1/events?wait=1ms", body, "Idempotency-Key", "k"); code != http.StatusAccepted {
		t.Fatalf("got %d %s", code, reply)
	}
	s.restart()
	s.ask(http.MethodPost, "/v1/events", ping("b", noon.Add(time.Minute)))
	s.restart()
	reply := s.ask(http.MethodPost, "/v1/events?wait", body, "Idempotency-Key", "k")
	if strings.Count(reply, `"seq"`) != 4 || strings.Count(reply, `"Seen"`) != 3 || !strings.Contains(reply, `"n":3`) {
		t.Errorf("got %s", reply)
	}
}

func TestAPortInUseLeavesNoFolder(t *testing.T) {
	t.Parallel()
	used, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil || build() != nil {
		t.Fatal(err, build())
	}
	defer used.Close()
	folder := filepath.Join(t.TempDir(), "state")
	command := exec.CommandContext(t.Context(), binary, "serve", write(t, "pings.cep", pings), "--state", folder)
	command.Env = append(os.Environ(), "CEP_HTTP=a node's", "CEP_LISTEN="+used.Addr().String())
	said, _ := command.CombinedOutput()
	if _, err := os.Stat(folder); err == nil || command.ProcessState.Success() || !strings.Contains(string(said), used.Addr().String()) {
		t.Errorf("it said %s, and the folder: %v", said, err)
	}
}

func TestANodesListenerShowsNoEvents(t *testing.T) {
	t.Parallel()
	const device = "private-device"
	c := newCluster(t, pulsartest.New(t), write(t, "pings.cep", pings), "--slots", "1", "--idle", "never", "--http", "127.0.0.1:0")
	n := c.add()
	c.settle()
	c.send(ping(device, noon) + ping(device, noon.Add(time.Minute)) + ping(device, noon))
	await(t, "a result", func() bool { return len(c.published()) > 0 })
	for _, path := range []string{"/v1/results", "/v1/rejected", "/v1/state?key=" + device, "/v1/export", "/v1/program", "/v1/events"} {
		if code, body := n.get(path); code != http.StatusNotFound {
			t.Errorf("%s: %d %s", path, code, body)
		}
	}
	for _, path := range []string{"/", "/status.json", "/metrics"} {
		if code, body := n.get(path); code != http.StatusOK || strings.Contains(body, device) {
			t.Errorf("%s: %d %s", path, code, body)
		}
	}
}
