package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"cep/runtime/internal/console/door"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/driver"
)

// readerPatience is how long a reader may take over one write, of about a megabyte at most.
const readerPatience = time.Minute

var errRecovering = failf(http.StatusServiceUnavailable, "the server is still reading its journal; try again shortly")

// A failure is an error with the status that it is sent with.
type failure struct {
	status int
	error
}

func (f failure) Unwrap() error { return f.error }

func failf(status int, format string, args ...any) error {
	return failure{status, fmt.Errorf(format, args...)}
}

func statusOf(err error) int {
	if f, ok := errors.AsType[failure](err); ok {
		return f.status
	}
	if is[live.UsageError](err) {
		return http.StatusBadRequest
	}
	if errors.Is(err, driver.ErrStopped) || errors.Is(err, context.Canceled) {
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

func writeError(w http.ResponseWriter, err error) {
	door.Challenge(w.Header(), statusOf(err))
	writeJSON(w, statusOf(err), map[string]string{"error": err.Error()})
}

// writeJSON sends a whole reply. Writing fails only once the client has gone, and there is then nobody to tell.
func writeJSON(w http.ResponseWriter, status int, reply any) {
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(reply)
}

// impatient sends each write at once, and gives up on a client that has stopped reading.
type impatient struct{ w http.ResponseWriter }

func (i impatient) Write(data []byte) (int, error) {
	control := http.NewResponseController(i.w)
	errBefore := control.SetWriteDeadline(time.Now().Add(readerPatience))
	n, err := i.w.Write(data)
	return n, cmp.Or(errBefore, err, control.Flush(), control.SetWriteDeadline(time.Time{}))
}
