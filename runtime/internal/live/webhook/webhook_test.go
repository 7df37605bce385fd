package webhook

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"cep/runtime/internal/live"
)

// A scene is an outbox and a receiver.
type scene struct {
	*testing.T
	hook    *Hook
	results []live.Result

	mu       sync.Mutex
	seq      uint64
	note     string
	stores   int
	problem  string
	rejected []uint64
	posts    int
	accepted map[string][]uint64
}

// newScene takes each result's key, and how to answer a post: with a status, or 0 for none.
func newScene(t *testing.T, keys []string, answer func(live.Result, http.Header) int) *scene {
	t.Parallel()
	s := &scene{T: t, accepted: map[string][]uint64{}}
	for i, key := range keys {
		line := fmt.Sprintf(`{"key":{"id":"no"},"id":"%d","data":{"id":%q}}`+"\n", i+1, strings.Repeat("x", 2000))
		s.results = append(s.results, live.Result{Seq: uint64(i + 1), Key: key, Line: []byte(line)})
	}
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		n, _ := strconv.Atoi(request.Header.Get("webhook-id"))
		r := s.results[n-1]
		if signature := sign(s.hook.keys, strconv.Itoa(n), request.Header.Get("webhook-timestamp"), body); string(body)+"\n" != string(r.Line) ||
			request.Header.Get("webhook-signature") != signature {
			t.Errorf("got %s with %v", body, request.Header)
		}
		s.mu.Lock()
		code := answer(r, w.Header())
		if s.posts++; code == http.StatusOK {
			s.accepted[r.Key] = append(s.accepted[r.Key], r.Seq)
		}
		if s.mu.Unlock(); code == 0 {
			<-request.Context().Done()
			return
		}
		w.WriteHeader(code)
	}))
	t.Cleanup(receiver.Close)
	var err error
	if s.hook, err = New(receiver.URL+"/hidden?hidden", "whsec_c2VjcmV0"); err != nil {
		t.Fatal(err)
	}
	const ms = time.Millisecond
	s.hook.timing = timing{timeout: time.Hour, slow: 20 * ms, firstPause: ms, longestPause: 20 * ms, probe: ms, store: 20 * ms, lastChance: 200 * ms}
	return s
}

func (s *scene) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *scene) Identity() string { return "" }

func (s *scene) Progress() (seq uint64, note string) {
	s.locked(func() { seq, note = s.seq, s.note })
	return seq, note
}

func (s *scene) Read(ctx context.Context, after uint64) ([]live.Result, uint64, error) {
	if after == uint64(len(s.results)) {
		<-ctx.Done()
		return nil, 0, ctx.Err()
	}
	through := min(after+50, uint64(len(s.results)))
	return s.results[after:through], through, nil
}

func (s *scene) Done(seq uint64, note string) error {
	s.locked(func() { s.seq, s.note, s.stores = seq, note, s.stores+1 })
	return nil
}

func (s *scene) Reject(r live.Result, _ string) error {
	s.locked(func() { s.rejected = append(s.rejected, r.Seq) })
	return nil
}

func (s *scene) Report(problem error) { s.locked(func() { s.problem = fmt.Sprint(problem) }) }

// runUntil delivers until something holds, and then stops.
func (s *scene) runUntil(what string, holds func() bool) {
	s.Helper()
	ctx, stop := context.WithCancel(s.Context())
	var delivery sync.WaitGroup
	delivery.Go(func() { _ = s.hook.Deliver(ctx, s) })
	defer delivery.Wait()
	defer stop()
	for deadline, isDone := time.Now().Add(time.Minute), false; !isDone; s.locked(func() { isDone = holds() }) {
		if time.Sleep(5 * time.Millisecond); time.Now().After(deadline) {
			s.Fatalf("waited for %s; the problem is %s", what, s.problem)
		}
	}
}

func (s *scene) finish() {
	s.Helper()
	s.runUntil("all results", func() bool { return s.seq == uint64(len(s.results)) })
	want := map[string][]uint64{}
	for _, r := range s.results {
		if !slices.Contains(s.rejected, r.Seq) {
			want[r.Key] = append(want[r.Key], r.Seq)
		}
	}
	if fmt.Sprint(s.accepted) != fmt.Sprint(want) {
		s.Errorf("accepted %v, want %v", s.accepted, want)
	}
}

func keysOf(results, keys int) (all []string) {
	for i := range results {
		all = append(all, strconv.Itoa(i%keys))
	}
	return all
}

func TestEachKeyIsInOrderThroughFailuresAndStops(t *testing.T) {
	tries := 0
	s := newScene(t, keysOf(900, 5), func(live.Result, http.Header) int {
		tries++
		return []int{200, 200, 200, 500, 200, 200, 429}[tries%7]
	})
	s.hook.timing.lastChance = time.Minute
	for _, posts := range []int{100, 110, 600} {
		s.runUntil("some posts", func() bool { return s.posts >= posts })
	}
	if s.finish(); s.stores >= len(s.results) {
		t.Errorf("the progress was stored %d times", s.stores)
	}
}

func TestKeysThatAreStuckHoldUpNoOtherAndRepeatNone(t *testing.T) {
	const stuck = 2 * atOnce
	isMended := false
	s := newScene(t, slices.Concat(keysOf(200, 1), keysOf(3*(stuck+1), stuck+1)), func(r live.Result, _ http.Header) int {
		switch {
		case isMended, r.Key == strconv.Itoa(stuck):
			return http.StatusOK
		case r.Key == "0":
			return http.StatusInternalServerError
		}
		return 0
	})
	s.runUntil("the other key", func() bool { return len(s.accepted[strconv.Itoa(stuck)]) == 3 && strings.Contains(s.problem, "500") })
	s.locked(func() { isMended = true })
	s.finish()
}

func TestALaneKeepsLittle(t *testing.T) {
	s := newScene(t, keysOf(1000, 1), nil)
	l := &lane{key: "0"}
	d := &delivery{lanes: map[string]*lane{"0": l}}
	for _, r := range s.results {
		d.offer(t.Context(), r)
	}
	if d.bytes > 2*laneBytes || l.rest != uint64(len(l.queue)+1) || d.read != 1000 {
		t.Errorf("it keeps %d bytes in %d results, and the rest starts at %d", d.bytes, len(l.queue), l.rest)
	}
}

func TestWhichAnswersAreFinal(t *testing.T) {
	codes := []int{400, 404, 405, 409, 410, 413, 422, 301, 307, 401, 403, 408, 425, 429, 500, 503}
	seen := map[uint64]bool{}
	s := newScene(t, keysOf(len(codes), 2), func(r live.Result, reply http.Header) int {
		if seen[r.Seq] {
			return http.StatusOK
		}
		seen[r.Seq] = true
		reply.Set("Location", "/elsewhere")
		return codes[r.Seq-1]
	})
	s.finish()
	if slices.Sort(s.rejected); !slices.Equal(s.rejected, []uint64{1, 2, 3, 4, 5, 6, 7}) {
		t.Errorf("rejected %v", s.rejected)
	}
}

func TestAResultThatAloneIsBarredIsRejected(t *testing.T) {
	isMended, tries := false, 0
	s := newScene(t, keysOf(4, 2), func(r live.Result, _ http.Header) int {
		if r.Seq == 1 {
			tries++
		}
		if !isMended || r.Seq == 1 {
			return http.StatusForbidden
		}
		return http.StatusOK
	})
	s.runUntil("the other key to be let in", func() bool {
		if !isMended && len(s.rejected) > 0 {
			t.Errorf("%v was rejected while all were barred", s.rejected)
		}
		isMended = tries > 3
		return s.seq == 4
	})
	if !slices.Equal(s.rejected, []uint64{1}) {
		t.Errorf("rejected %v", s.rejected)
	}
}

func TestRetryAfter(t *testing.T) {
	var times []time.Time
	s := newScene(t, keysOf(1, 1), func(_ live.Result, reply http.Header) int {
		times = append(times, time.Now())
		reply.Set("Retry-After", "1")
		return []int{503, 200}[len(times)-1]
	})
	if s.finish(); times[1].Sub(times[0]) < time.Second {
		t.Errorf("it came again after %s", times[1].Sub(times[0]))
	}
}

// The example is that of the tests of Standard Webhooks' own libraries.
func TestSignature(t *testing.T) {
	const secret, want = "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="
	keys, err := parseSecret("whsec_" + secret + "\n" + secret + "\n")
	if got := sign(keys, "msg_p5jXN8AQM9LWM0D4loKWxJek", "1614265330", []byte(`{"test": 2432232314}`)); err != nil || got != want+" "+want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestNothingShowsASecret(t *testing.T) {
	receiver := httptest.NewServer(nil)
	receiver.Close()
	host := receiver.Listener.Addr().String()
	var shown, names []string
	for _, address := range []string{"http://ann:hidden@" + host + "/hidden", "http://" + host + "/hidden?hidden", "http://" + host + "/hidden"} {
		hook, err := New(address, "")
		if err != nil {
			t.Fatal(err)
		}
		shown, names = append(shown, hook.post(t.Context(), live.Result{}).cause), append(names, hook.Name())
	}
	_, errURL := New("http://ann:hidden%@host/hidden", "")
	_, errSecret := New("http://"+host, "whsec_hidden!")
	if text := fmt.Sprint(shown, names, errURL, errSecret); strings.Contains(text, "hidden") || errURL == nil || errSecret == nil {
		t.Error(text)
	}
	if names[0] == names[1] || names[0] != names[2] {
		t.Errorf("the names are %q", names)
	}
}
