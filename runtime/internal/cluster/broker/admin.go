package broker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// maxAnswer bounds an answer of the admin API. The largest, a topic's statistics,
// grow by about a kilobyte for each client of the topic.
const maxAnswer = 64 << 20

// An adminRequest is for any host of the admin API.
type adminRequest struct {
	action        string // reads on from "cannot"
	method, path  string
	body          []byte
	authorization string
}

// call makes a request of the admin API. The action reads on from "cannot". The body
// and the answer, if not nil, are JSON; an empty answer leaves its value alone.
// With a list of hosts, a slow request may be made twice.
func (c *Client) call(ctx context.Context, action, method, path string, body, answer any) error {
	request, err := c.newRequest(action, method, path, body)
	if err != nil {
		return err
	}
	content, err := ask(ctx, &c.admins, func(ctx context.Context, host string) ([]byte, error) {
		if err := c.greetAdminHost(ctx, host); err != nil {
			return nil, err
		}
		return c.exchange(ctx, host, request)
	})
	if err == nil && answer != nil && len(content) > 0 && json.Unmarshal(content, answer) != nil {
		return notAdminAPI(c.admins.all[c.admins.last.Load()])
	}
	return err
}

func (c *Client) newRequest(action, method, path string, body any) (adminRequest, error) {
	r := adminRequest{action: action, method: method, path: path}
	var err error
	if r.authorization, err = c.credentials.header(); err == nil && body != nil {
		r.body, err = json.Marshal(body)
	}
	if err != nil {
		return r, fmt.Errorf("cannot %s: %w", action, err)
	}
	return r, nil
}

// exchange makes a request of one host.
func (c *Client) exchange(ctx context.Context, host string, r adminRequest) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, r.method, host+"/admin/v2/"+r.path, bytes.NewReader(r.body))
	if err != nil {
		return nil, fmt.Errorf("cannot %s: %w", r.action, err)
	}
	request.Header.Set("Content-Type", "application/json")
	if r.authorization != "" {
		request.Header.Set("Authorization", r.authorization)
		// Otherwise the broker tries its methods in an order of its own, and may go by a certificate that was only to admit the connection.
		request.Header.Set("X-Pulsar-Auth-Method-Name", c.credentials.method)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, adminUnreachable(ctx, host, errors.Unwrap(err))
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	switch {
	case err != nil:
		return nil, adminUnreachable(ctx, host, err)
	case response.StatusCode >= http.StatusMultipleChoices:
		return nil, adminRefusal(host, r.action, response.StatusCode, content)
	}
	return content, nil
}

func adminUnreachable(ctx context.Context, host string, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	reason := oneLine(err.Error())
	switch {
	case containsAny(reason, "Client.Timeout"):
		reason = fmt.Sprintf("no answer within %v", requestTimeout)
	case containsAny(reason, "malformed HTTP status", "readLoopPeekFailLocked: %!w(<nil>)"): // It spoke first, or in another protocol.
		return notAdminAPI(host)
	}
	return unreachable("Pulsar's admin API at "+host, reason, "check --admin, and that the broker is running")
}

func notAdminAPI(host string) error {
	return failf(ErrUnreachable, "%s does not answer as Pulsar's admin API does: check --admin", host)
}

// adminRefusal words an answer that is not a success.
func adminRefusal(host, action string, status int, content []byte) error {
	var answer struct{ Reason string }
	_ = json.Unmarshal(content, &answer) // Filters ahead of the API answer in other forms.
	reason := oneLine(answer.Reason)
	switch {
	case status == http.StatusUnauthorized && reason == "":
		// The API proper also says 401 when it means 403, but gives a reason.
		return failf(ErrCredentials, "Pulsar's admin API at %s refused the credentials: %s", host, credentialsCure)
	case status == http.StatusForbidden && bytes.Contains(content, []byte("AdminProxyHandler")):
		// The proxy's own error page names its servlet. A broker's denial passes through it unchanged.
		return failf(ErrUnreachable, "cannot %s: Pulsar's proxy at %s has no broker: check that its brokers are running", action, host)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return failf(ErrDenied, "cannot %s: permission denied; %s", action, permissionCure)
	case limitIn(reason) != nil:
		return limitIn(reason).reached(action)
	case status == http.StatusNotFound:
		return failf(ErrNotFound, "cannot %s: %s", action, reason)
	case status == http.StatusMethodNotAllowed:
		return failf(errDisabled, "cannot %s: %s", action, reason)
	case status == http.StatusConflict:
		return failf(errExists, "cannot %s: %s", action, reason)
	case status >= http.StatusInternalServerError:
		return failf(ErrUnreachable, "cannot %s: the admin API answered %d %s", action, status, reason)
	default:
		return fmt.Errorf("cannot %s: the admin API answered %d %s", action, status, reason)
	}
}

func (c *Client) greetAdmin(ctx context.Context) error {
	_, err := ask(ctx, &c.admins, func(ctx context.Context, host string) (string, error) { return host, c.greetAdminHost(ctx, host) })
	return err
}

// greetAdminHost makes sure, once, that a host is Pulsar, since another program's 404 would pass for a missing topic.
// It asks for the one thing that needs credentials but no permission.
func (c *Client) greetAdminHost(ctx context.Context, host string) error {
	if _, ok := c.greeted.Load(host); ok {
		return nil
	}
	request, err := c.newRequest("list the clusters", http.MethodGet, "clusters", nil)
	if err != nil {
		return err
	}
	content, err := c.exchange(ctx, host, request)
	switch {
	case err == nil && json.Unmarshal(content, new([]string)) == nil, errors.Is(err, ErrDenied):
		c.greeted.Store(host, true)
		return nil
	case err == nil, errors.Is(err, ErrNotFound):
		return notAdminAPI(host)
	case ctx.Err() != nil, errors.Is(err, ErrUnreachable), errors.Is(err, ErrCredentials):
		return err
	}
	return failf(ErrUnreachable, "%v: check --admin %s", err, host)
}

// A topicName is a topic's full name, and its parts as they stand in a request's path.
type topicName struct {
	full      string
	namespace string // TENANT/NAMESPACE
	local     string
}

func (c *Client) parseTopic(topic string) (topicName, error) {
	full := c.Qualify(topic)
	rest, isPersistent := strings.CutPrefix(full, persistent)
	parts := strings.Split(rest, "/")
	valid := isPersistent && len(parts) == 3
	for i, part := range parts {
		valid = valid && strings.Trim(part, ".") != ""
		parts[i] = url.QueryEscape(part) // The broker decodes names as a form's fields.
	}
	if !valid {
		return topicName{}, failf(ErrOptions, "the topic %q is not of the form NAME, TENANT/NAMESPACE/NAME or persistent://TENANT/NAMESPACE/NAME", topic)
	}
	return topicName{full, parts[0] + "/" + parts[1], parts[2]}, nil
}

func (t topicName) path(rest string) string {
	return "persistent/" + t.namespace + "/" + t.local + rest
}

// get asks the admin API about a topic.
func (c *Client) get(ctx context.Context, what, topic, rest string, answer any) error {
	name, err := c.parseTopic(topic)
	if err != nil {
		return err
	}
	return c.call(ctx, "read the "+what+" of "+name.full, http.MethodGet, name.path(rest), nil, answer)
}
