package broker

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"time"
)

// A Danger is a way in which the broker may lose a topic's messages, or stop taking them.
type Danger struct {
	Cause string
	Cure  string // a command for an administrator
}

// An Audit is what [Client.Audit] has found.
type Audit struct {
	Set     []string // the policies that did not hold, and now do
	Dangers []Danger // those that are seen to apply, and that the client may not cure
	Unseen  []Danger // those that it may neither cure nor rule out
}

// Audit brings the policies of a topic that exists into line again, and tells what it could not.
func (c *Client) Audit(ctx context.Context, t Topic) (Audit, error) {
	name, err := c.parseTopic(t.Name)
	if err != nil {
		return Audit{}, err
	}
	var a Audit
	a.Set, err = c.setPolicies(ctx, name, t.policies())
	exposed := mayNot(err)
	if err != nil && !exposed {
		return Audit{}, err
	}
	if exposed {
		a.Set = nil
	}
	if t.Deduplicate {
		return a, c.deduplicateAll(ctx, name.full)
	}
	if !t.KeepUnread {
		return a, nil
	}
	stats, err := c.statsOnceMarked(ctx, name.full, t)
	if err != nil {
		return a, err
	}
	if s, exists := stats.Subscriptions[t.Subscription]; exists && !s.IsReplicated { // The broker has that turned off.
		a.Unseen = append(a.Unseen, Danger{"subscription expiry", name.cureExpiry()})
	}
	if exposed {
		all := name.namespaceScope()
		a.Dangers = dangersIn(stats, t.Subscription, all)
		a.Unseen = append(a.Unseen, Danger{"a message TTL", all.cureTTL()}, Danger{"deletion when caught up", all.cureInactivity()})
	}
	return a, nil
}

// statsOnceMarked returns a topic's statistics, after it has marked the subscription as [Client.Lock] does if need be.
// One that has gone is not made again, which would hide that its messages may have gone with it.
func (c *Client) statsOnceMarked(ctx context.Context, topic string, t Topic) (topicStats, error) {
	stats, err := c.stats(ctx, topic)
	if s, exists := stats.Subscriptions[t.Subscription]; err != nil || !exists || s.IsReplicated {
		return stats, err
	}
	if err := c.subscribeOnce(ctx, topic, t); err != nil {
		return stats, err
	}
	return c.stats(ctx, topic)
}

// recentExpiry is how long after a TTL has dropped a message it is taken to be still in force.
const recentExpiry = time.Hour

// dangersIn returns the dangers that show in a topic's statistics, which any role may read.
func dangersIn(stats topicStats, subscription string, s scope) (dangers []Danger) {
	if time.Since(time.UnixMilli(stats.Subscriptions[subscription].LastExpireTimestamp)) < recentExpiry {
		dangers = append(dangers, Danger{"a message TTL has dropped their messages within the last hour", s.cureTTL()})
	}
	if stats.BacklogQuotaLimitSize > 0 {
		dangers = append(dangers, Danger{fmt.Sprintf("they have a backlog quota of %d bytes", stats.BacklogQuotaLimitSize), s.cureQuota(sizeQuota)})
	}
	if stats.BacklogQuotaLimitTime > 0 {
		dangers = append(dangers, Danger{fmt.Sprintf("they have a backlog quota of %d s", stats.BacklogQuotaLimitTime), s.cureQuota(ageQuota)})
	}
	return dangers
}

// Expiry says how the broker may drop the messages of another's topic before they are read.
// It finds nothing if the client may not read policies.
func (c *Client) Expiry(ctx context.Context, topic string) ([]Danger, error) {
	name, err := c.parseTopic(topicOf(topic))
	if err != nil {
		return nil, err
	}
	var ttl, expiry int64
	var inactive inactivity
	var applied, ofNamespace, ofTopic map[string]quota
	for _, read := range []struct {
		path    string
		setting any
	}{
		{name.path("/messageTTL?applied=true"), &ttl},
		{name.path("/inactiveTopicPolicies?applied=true"), &inactive},
		{name.path("/backlogQuotaMap?applied=true"), &applied},
		{name.path("/backlogQuotaMap"), &ofTopic},
		{"namespaces/" + name.namespace + "/backlogQuotaMap", &ofNamespace},
		{"namespaces/" + name.namespace + "/subscriptionExpirationTime", &expiry},
	} {
		if err := c.call(ctx, "read the policies of "+name.full, http.MethodGet, read.path, nil, read.setting); mayNot(err) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
	}

	var dangers []Danger
	if ttl > 0 {
		dangers = append(dangers, Danger{fmt.Sprintf("its message TTL drops what is unread after %d s", ttl), name.topicScope().cureTTL()})
	}
	// The broker enforces each type of quota from the nearest level that has it, but reports one level alone as applied.
	quotas := map[string]quota{}
	for _, level := range []map[string]quota{applied, ofNamespace, ofTopic} {
		maps.Copy(quotas, level)
	}
	for _, kind := range []string{sizeQuota, ageQuota} {
		if q := quotas[kind]; q.Policy == "consumer_backlog_eviction" && q.isLimited() {
			dangers = append(dangers, Danger{"its backlog quota evicts unread messages", name.topicScope().cureQuota(kind)})
		}
	}
	if inactive.DeleteWhileInactive && inactive.InactiveTopicDeleteMode == "delete_when_subscriptions_caught_up" {
		dangers = append(dangers, Danger{"it is deleted with its subscriptions when inactive", name.topicScope().cureInactivity()})
	}
	if expiry > 0 {
		dangers = append(dangers, Danger{fmt.Sprintf("its subscription expires after %d min with no node", expiry), name.cureExpiry()})
	}
	return dangers, nil
}
