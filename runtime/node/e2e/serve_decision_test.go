package e2e

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	decisionCards = 1_000_000
	decisionRate  = 2000 // a second
	decisionTime  = 30 * time.Second
)

const decisionRules = `
event Payment { card: string @key  amount: int }
rule decide {
  on p: Payment
  with month: Payment over sliding(30d)
  emit Decision { allow: sum(month.amount) < 1000, payments: count(month) }
}
`

// BenchmarkDecision reports how long `?wait` takes, beside a handler that only appends the same body to a file and syncs it.
// They take turns, first with one request at a time, and then at a fixed rate whatever the replies do.
func BenchmarkDecision(b *testing.B) {
	cards := int(decisionCards * sized(decisionTime) / decisionTime)
	s := serve(b, write(b, "decide.cep", decisionRules))
	for from := 0; from < cards; from += 50_000 {
		var body strings.Builder
		for card := from; card < min(cards, from+50_000); card++ {
			body.WriteString(decisionRow(card))
		}
		s.ask(http.MethodPost, "/v1/events", body.String())
	}
	client := &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: decisionRate}}
	asker := func(url string, hasKey bool) func() {
		return func() {
			request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(decisionRow(rand.IntN(cards))))
			if hasKey {
				request.Header.Set("Idempotency-Key", fmt.Sprint(rand.Uint64()))
			}
			response, err := client.Do(request)
			if err != nil {
				b.Error(err)
				return
			}
			defer response.Body.Close()
			if reply, _ := io.ReadAll(response.Body); bytes.Count(reply, []byte("Decision")) != 1 {
				b.Errorf("got %s", reply)
			}
		}
	}
	names := []string{"bare", "wait", "keyed"}
	askers := []func(){asker(syncingServer(b), false), asker(s.url+"/v1/events?wait", false), asker(s.url+"/v1/events?wait", true)}

	single := make([][]time.Duration, len(askers))
	for range decisionRate {
		for i, ask := range askers {
			began := time.Now()
			ask()
			single[i] = append(single[i], time.Since(began))
		}
	}
	for i, ask := range askers {
		loaded := atFixedRate(ask, sized(decisionTime))
		b.ReportMetric(millisecondsAt(single[i], 0.5), names[i]+"-median-ms")
		b.ReportMetric(millisecondsAt(loaded, 0.5), names[i]+"-loaded-median-ms")
		b.ReportMetric(millisecondsAt(loaded, 0.99), names[i]+"-loaded-p99-ms")
	}
	b.ReportMetric(millisecondsAt(single[1], 0.5)/(2*millisecondsAt(single[0], 0.5)+1), "of-twice-bare-plus-1ms")
	b.ReportMetric(0, "ns/op")
}

func decisionRow(card int) string {
	return fmt.Sprintf(`{"card":"card-%07d","amount":%d}`+"\n", card, 1+card%400)
}

// syncingServer returns the URL of the least that a durable reply can cost.
func syncingServer(b *testing.B) string {
	file, err := os.OpenFile(filepath.Join(b.TempDir(), "log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		b.Fatal(err)
	}
	bare := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if _, err := file.Write(body); err == nil && file.Sync() == nil {
			fmt.Fprintln(w, "Decision")
		}
	}))
	b.Cleanup(func() {
		bare.Close()
		file.Close()
	})
	return bare.URL
}

// atFixedRate times each request from when it was due, so that a pause counts against all that it delays.
func atFixedRate(ask func(), length time.Duration) []time.Duration {
	var requests sync.WaitGroup
	taken, start := make([]time.Duration, int(length.Seconds()*decisionRate)), time.Now()
	for i := range taken {
		due := start.Add(time.Duration(i) * time.Second / decisionRate)
		time.Sleep(time.Until(due))
		requests.Go(func() {
			ask()
			taken[i] = time.Since(due)
		})
	}
	requests.Wait()
	return taken
}

func millisecondsAt(taken []time.Duration, share float64) float64 {
	slices.Sort(taken)
	return taken[int(share*float64(len(taken)))].Seconds() * 1000
}
