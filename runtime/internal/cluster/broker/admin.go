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

// call makes a request of the admin API. The action reads on from "cannot". The body
// and the answer, if not nil, are JSON; an empty answer leaves its value alone.
func (c *Client) call(ctx context.Context, action, method, path string, body, answer any) error {
	request, err := c.newRequest(ctx, method, path, body)
	if err != nil {
		return fmt.Errorf("cannot %s: %w", action, err)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return c.adminUnreachable(ctx, errors.Unwrap(err))
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	switch {
	case err != nil:
		return c.adminUnreachable(ctx, err)
	case response.StatusCode >= http.StatusMultipleChoices:
		return c.refusal(action, response.StatusCode, content)
	case answer == nil || len(content) == 0:
		return nil
	case json.Unmarshal(content, answer) != nil:
		return c.notAdminAPI()
	}
	return nil
}

func (c *Client) newRequest(ctx context.Context, method, path string, body any) (*http.Request, error) {
	var content []byte
	if body != nil {
		var err error
		if content, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.adminURL+"/admin/v2/"+path, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.authorization != nil {
		header, err := c.authorization()
		if err != nil {
			return nil, err
		}
		request.Header.Set("Authorization", header)
	}
	return request, nil
}

func (c *Client) adminUnreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return unreachable("Pulsar's admin API at "+c.adminURL, oneLine(err.Error()), "check --admin, and that the broker is running")
}

func (c *Client) notAdminAPI() error {
	return failf(ErrUnreachable, "%s does not answer as Pulsar's admin API does: check --admin", c.adminURL)
}

// refusal words an answer that is not a success.
func (c *Client) refusal(action string, status int, content []byte) error {
	var answer struct{ Reason string }
	_ = json.Unmarshal(content, &answer) // Filters ahead of the API answer in other forms.
	reason := oneLine(answer.Reason)
	switch {
	case status == http.StatusUnauthorized && reason == "":
		// The API proper also says 401 when it means 403, but gives a reason.
		return failf(ErrCredentials, "Pulsar's admin API at %s refused the credentials: %s", c.adminURL, credentialsCure)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return failf(ErrDenied, "cannot %s: permission denied; %s", action, permissionCure)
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

// greetAdmin asks for the one thing that needs credentials but no permission.
func (c *Client) greetAdmin(ctx context.Context) error {
	var clusters []string
	err := c.call(ctx, "list the clusters", http.MethodGet, "clusters", nil, &clusters)
	switch {
	case errors.Is(err, ErrDenied):
		return nil
	case errors.Is(err, ErrNotFound):
		return c.notAdminAPI()
	}
	return err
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
