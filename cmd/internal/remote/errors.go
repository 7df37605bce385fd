package remote

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"cep/cmd/internal/cli"
	"cep/internal/escape"
)

// maxFailure bounds the body of a reply that is an error.
const maxFailure = 1 << 20

// An Error is a server's answer that it has not done what was asked.
type Error struct {
	Status int
	Body   []byte

	text      string
	isStopped bool
}

func (e *Error) Error() string { return e.text }

// answered returns the answer in an error, if it has that status.
func answered(err error, status int) (*Error, bool) {
	e, ok := errors.AsType[*Error](err)
	return e, ok && e.Status == status
}

// An outage is a failure that may pass.
type outage struct{ error }

func (o outage) Unwrap() error { return o.error }

func isOutage(err error) bool {
	_, ok := errors.AsType[outage](err)
	return ok
}

func (c *Client) failure(response *http.Response) error {
	e := &Error{Status: response.StatusCode, isStopped: response.Header.Get("Cep-Stopped") == "true"}
	e.Body, _ = io.ReadAll(io.LimitReader(response.Body, maxFailure)) // the status tells enough
	var reply struct{ Error string }
	isOurs := json.Unmarshal(e.Body, &reply) == nil && reply.Error != ""
	e.text = escape.Lines(reply.Error)
	if !isOurs {
		e.text = fmt.Sprintf("%s answers %d %s", c, e.Status, http.StatusText(e.Status))
	}
	switch status := e.Status; {
	case status == http.StatusTooManyRequests || status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout:
		return outage{e}
	case status == http.StatusUnauthorized && c.token == "":
		return fmt.Errorf("%s needs its token: give --token-file, or set CEP_TOKEN", c)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fmt.Errorf("%w (check --server, and --token-file or CEP_TOKEN)", e)
	case strings.Contains(string(e.Body), "HTTP request to an HTTPS server"):
		return fmt.Errorf("%s speaks TLS: start its address with https://", c.base.Host)
	case !isOurs:
		return fmt.Errorf("%w: check that it is the address of `cep serve`, and not of a node or of something else", e)
	case status == http.StatusBadRequest:
		return cli.Usagef("%w", e)
	case status == http.StatusConflict:
		return cli.Refusef("%w", e)
	}
	return e
}

func (c *Client) stranger() error {
	return fmt.Errorf("%s does not answer as `cep serve` does: check the address", c)
}

// unreached explains why no answer has come. It leaves out the request's URL, which may hold a key.
func (c *Client) unreached(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return cli.ErrInterrupted
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("cannot trust %s: %w; give its authority with --tls-ca", c, err)
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return fmt.Errorf("%s does not speak TLS: start its address with http://", c.base.Host)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return outage{fmt.Errorf("cannot reach %s: %w; check that `cep serve` runs there", c, err)}
}

// isUnreached reports whether an outage has given no answer at all.
func isUnreached(err error) bool {
	_, isAnswer := errors.AsType[*Error](err)
	return !isAnswer
}

// isHalted reports whether an outage is that of a server which `cep export --stop` has halted.
// Shippers should try again, and so reach its successor. Whoever runs a command had better be told.
func isHalted(err error) bool {
	e, ok := answered(err, http.StatusServiceUnavailable)
	return ok && e.isStopped
}
