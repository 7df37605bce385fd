package broker

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"cep/internal/phrase"
)

// The kinds of failure that callers tell apart, with [errors.Is]. Each error's own
// text is one line that names the cause and, where there is one, the cure.
var (
	ErrOptions      = errors.New("bad Pulsar options")
	ErrUnreachable  = errors.New("cannot reach Pulsar")
	ErrCredentials  = errors.New("credentials refused")
	ErrDenied       = errors.New("permission denied")
	ErrNotFound     = errors.New("no such topic or subscription")
	ErrBusy         = errors.New("held by another client")      // a lock, fence, range or producer name
	ErrBlocked      = errors.New("a quota or limit is reached") // it may pass, but needs telling at once
	ErrTooLarge     = errors.New("message too large")
	ErrDisconnected = errors.New("connection lost")
	ErrClosed       = errors.New("closed")

	errExists      = errors.New("exists already")
	errDisabled    = errors.New("turned off on the broker")
	errPartitioned = errors.New("not one partition")
)

// A failure is of one of the kinds above, in words of its own.
type failure struct {
	kind error
	text string
}

func (f *failure) Error() string { return f.text }
func (f *failure) Unwrap() error { return f.kind }

func failf(kind error, format string, args ...any) error {
	return &failure{kind, fmt.Sprintf(format, args...)}
}

const (
	credentialsCure = "check the token (--token-file or the --oauth flags), the user and password (--user, --password-file) or the certificate (--tls-cert)"
	permissionCure  = "ask for the permissions that docs/security.md lists"
)

// explain words an error of the Pulsar client, which gives the broker's error code
// only as text. The action reads on from "cannot".
func (c *Client) explain(action string, err error) error {
	var known *failure
	if err == nil || errors.As(err, &known) || errors.Is(err, context.Canceled) {
		return err
	}
	switch text := oneLine(err.Error()); {
	case limitIn(text) != nil: // The broker gives most of these the code of a lock that is held.
		return limitIn(text).reached(action)
	case containsAny(text, "needs to be prefixed by the authentication role"):
		return failf(ErrDenied, "cannot %s: the namespace wants each subscription's name to begin with the role's, and cep's names are fixed; "+
			"have an administrator run `pulsar-admin namespaces set-subscription-auth-mode %s --subscription-auth-mode None`", action, c.namespace)
	case containsAny(text, "ServiceNotReady"):
		cure := "check that its brokers are running"
		if c.pulsar.all[0].settings.listener != "" { // The client drops a lookup's reason.
			cure += ", and that their advertisedListeners have the name in --listener"
		}
		return failf(ErrUnreachable, "cannot %s: Pulsar at %s has no broker ready (%s); if that lasts, %s", action, c.url, text, cure)
	case containsAny(text, "existing shared producers"):
		return failf(ErrBusy, "cannot %s: a producer that is not cep's is connected to it, such as a geo-replicator; "+
			"disconnect it, or use a --namespace that is not replicated", action)
	case containsAny(text, "ConsumerBusy", "ProducerBusy", "ProducerFenced", "ConsumerAssignError"):
		return failf(ErrBusy, "cannot %s: another client holds it", action)
	case containsAny(text, "ProducerBlockedQuotaExceeded"):
		return failf(ErrBlocked, "cannot %s: its backlog quota is full; let its subscribers catch up, or raise the quota", action)
	case containsAny(text, "AuthorizationError"):
		return failf(ErrDenied, "cannot %s: permission denied; %s", action, permissionCure)
	case containsAny(text, "TopicNotFound", "SubscriptionNotFound"):
		return failf(ErrNotFound, "cannot %s: it does not exist", action)
	case containsAny(text, "MessageTooBig", "exceeds MaxMessageSize"):
		return failf(ErrTooLarge, "cannot %s: the message is above the broker's maxMessageSize, which must be at least its default of 5 MiB", action)
	case isSilence(text):
		return failf(ErrUnreachable, "cannot %s: Pulsar at %s does not answer", action, c.url)
	default:
		return fmt.Errorf("cannot %s: %w", action, err)
	}
}

// isSilence reports whether an error of the client means that no broker answered.
func isSilence(text string) bool {
	return containsAny(text, "connection error", "connection closed", "timed out", "TimeoutError")
}

// connectionError words the reason for which the broker's port could not be used.
func connectionError(host, reason string) error {
	if containsAny(strings.ToLower(reason), "authenticat") {
		return failf(ErrCredentials, "Pulsar at %s refused the credentials: %s", host, credentialsCure)
	}
	return unreachable("Pulsar at "+host, reason, "check --pulsar, and that the broker is running")
}

// unreachable words a failure to connect to either port.
func unreachable(place, reason, cure string) error {
	switch {
	case containsAny(reason, "remote error: tls"):
		return failf(ErrCredentials, "%s refused the TLS handshake (%s): it may want a client certificate that it trusts (--tls-cert, --tls-key)", place, reason)
	case containsAny(reason, "unknown authority"):
		cure = "give its certificate authority with --tls-ca"
	case containsAny(reason, "x509:"):
		cure = "use a host name that its certificate lists, and check the certificate's dates"
	case containsAny(reason, "frame") && containsAny(reason, "i/o timeout"):
		reason, cure = fmt.Sprintf("no answer within %v", keepAlive), "check the port, and that the broker is not frozen or overloaded"
	case reason == context.DeadlineExceeded.Error():
		reason = fmt.Sprintf("no answer within %v", dialTimeout)
	case containsAny(reason, "EOF", "reset by peer", "TLS handshake", "HTTP response", "frame"):
		cure = "check the port, whether it uses TLS, and whether it wants a client certificate"
	}
	return failf(ErrUnreachable, "cannot reach %s (%s): %s", place, reason, cure)
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// oneLine makes another program's words fit into a message.
func oneLine(text string) string {
	const most = 300
	return phrase.Short(strings.Join(strings.Fields(text), " "), most)
}
