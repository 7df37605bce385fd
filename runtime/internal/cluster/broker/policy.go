package broker

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// A policy is one setting of a topic, as the admin API reads and writes it.
type policy struct {
	name string
	path string

	// fault reads the setting that applies to the topic, whether it comes from the
	// topic, the namespace or the broker. It says what is wrong with it, if anything.
	fault func(read func(any) error) (string, error)

	query string // with body, the setting that cures the fault
	body  any
}

func faultOf[T any](judge func(T) string) func(func(any) error) (string, error) {
	return func(read func(any) error) (string, error) {
		var setting T
		err := read(&setting)
		return judge(setting), err
	}
}

func faultIf(wrong bool, fault string) string {
	if wrong {
		return fault
	}
	return ""
}

func noEviction(quota string) policy {
	return policy{
		name: "backlog quota", path: "/backlogQuota",
		fault: faultOf(func(quotas map[string]struct {
			LimitSize, LimitTime int64
			Policy               string
		}) string {
			q := quotas[quota]
			return faultIf(q.Policy == "consumer_backlog_eviction" && max(q.LimitSize, q.LimitTime) > 0, "its backlog quota evicts unread messages")
		}),
		query: "?backlogQuotaType=" + quota,
		body:  map[string]any{"limitSize": -1, "limitTime": -1, "policy": "producer_request_hold"},
	}
}

// keepUnread are the policies by which a broker moves a subscription past messages
// that it has not read, or deletes the subscription with its topic.
var keepUnread = []policy{
	{
		name: "message TTL", path: "/messageTTL",
		fault: faultOf(func(seconds int64) string {
			return faultIf(seconds > 0, fmt.Sprintf("its message TTL drops what is unread after %d s", seconds))
		}),
		query: "?messageTTL=0",
	},
	noEviction("destination_storage"),
	noEviction("message_age"),
	notDeleted("it is deleted with its subscriptions when inactive", "delete_when_subscriptions_caught_up"),
}

// keepEmpty stands beside retention, which does not keep a topic that has no message yet. Its policies would go with it.
var keepEmpty = notDeleted("it is deleted when inactive", "delete_when_no_subscriptions", "delete_when_subscriptions_caught_up")

// notDeleted keeps a topic from being deleted for inactivity in any of the given modes.
func notDeleted(fault string, modes ...string) policy {
	return policy{
		name: "inactive-topic policy", path: "/inactiveTopicPolicies",
		fault: faultOf(func(p struct {
			DeleteWhileInactive     bool
			InactiveTopicDeleteMode string
		}) string {
			return faultIf(p.DeleteWhileInactive && slices.Contains(modes, p.InactiveTopicDeleteMode), fault)
		}),
		body: map[string]any{"deleteWhileInactive": false, "inactiveTopicDeleteMode": "delete_when_no_subscriptions"},
	}
}

func retention(d time.Duration) policy {
	return policy{
		name: "retention", path: "/retention",
		fault: faultOf(func(r struct{ RetentionTimeInMinutes, RetentionSizeInMB int64 }) string {
			return faultIf(r.RetentionTimeInMinutes == 0 || r.RetentionSizeInMB == 0, "it keeps nothing without a subscription")
		}),
		body: map[string]int64{"retentionTimeInMinutes": max(int64(d/time.Minute), 1), "retentionSizeInMB": -1},
	}
}

// faultOf returns nothing if the role may not read policies: only a tenant's
// administrators may, and for other roles the policies are theirs to get right.
func (c *Client) faultOf(ctx context.Context, topic string, p policy) (string, error) {
	path := p.path
	if path == "/backlogQuota" {
		path += "Map"
	}
	fault, err := p.fault(func(setting any) error { return c.get(ctx, p.name, topic, path+"?applied=true", setting) })
	if errors.Is(err, ErrDenied) {
		return "", nil
	}
	return fault, err
}

// Expiry says how the broker may drop a topic's messages before they are read, in words
// that follow the topic's name and a colon. It is empty if no policy is known to do so.
func (c *Client) Expiry(ctx context.Context, topic string) (string, error) {
	for _, p := range keepUnread {
		if fault, err := c.faultOf(ctx, topic, p); fault != "" || err != nil {
			return fault, err
		}
	}
	return "", nil
}

func (c *Client) setPolicies(ctx context.Context, name topicName, t Topic, partitions []string) error {
	var policies []policy
	if t.KeepUnread {
		policies = append(policies, keepUnread...)
	}
	if t.Retention > 0 {
		policies = append(policies, retention(t.Retention), keepEmpty)
	}
	for _, p := range policies {
		if err := c.enforce(ctx, name, p, func() (bool, error) {
			fault, err := c.faultOf(ctx, name.full, p)
			return fault == "", err
		}); err != nil {
			return err
		}
	}
	if !t.Deduplicate {
		return nil
	}
	// What counts is that each partition has acted on the policy, which any role can see.
	return c.enforce(ctx, name, policy{name: "deduplication", path: "/deduplicationEnabled", body: true}, func() (bool, error) {
		for _, partition := range partitions {
			if stats, err := c.stats(ctx, partition); err != nil || stats.DeduplicationStatus != "Enabled" {
				return false, err
			}
		}
		return true, nil
	})
}

// enforce sets a policy until it holds. A broker applies it a moment after it has
// answered, and may lose it to another node that sets another policy of the topic.
func (c *Client) enforce(ctx context.Context, name topicName, p policy, holds func() (bool, error)) error {
	action := "set the " + p.name + " of " + name.full
	deadline := time.Now().Add(requestTimeout)
	for pause := time.Duration(0); time.Now().Before(deadline); pause = min(2*pause+10*time.Millisecond, time.Second) {
		if ok, err := holds(); ok || err != nil {
			return err
		}
		if err := c.call(ctx, action, http.MethodPost, name.path(p.path+p.query), p.body, nil); err != nil {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return fmt.Errorf("cannot %s: it has not taken effect after %v; set it on the namespace", action, requestTimeout)
}
