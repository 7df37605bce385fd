package broker

import (
	"regexp"
	"strings"
)

// A scope is what an administrator's command applies to.
type scope struct{ group, name, ttlFlag string }

// namespaceScope cures all of an application's own topics at once.
func (t topicName) namespaceScope() scope { return scope{"namespaces", t.namespace, "--messageTTL"} }

// topicScope cures a topic at whatever level the harm was set, and leaves its neighbours alone.
func (t topicName) topicScope() scope { return scope{"topicPolicies", t.full, "--ttl"} }

var plainWord = regexp.MustCompile(`^[\w./:=-]+$`)

func (s scope) command(verb, flags string) string {
	name := s.name
	if !plainWord.MatchString(name) {
		name = "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	return "pulsar-admin " + s.group + " " + verb + " " + name + " " + flags
}

func (s scope) cureTTL() string { return s.command("set-message-ttl", s.ttlFlag+" 0") }

func (s scope) cureQuota(kind string) string {
	if kind == ageQuota {
		return s.command("set-backlog-quota", "--type message_age --limitTime -1 --policy producer_request_hold")
	}
	return s.command("set-backlog-quota", "--limit -1 --policy producer_request_hold")
}

func (s scope) cureInactivity() string {
	return s.command("set-inactive-topic-policies",
		"--disable-delete-while-inactive --max-inactive-duration 1m --delete-mode delete_when_no_subscriptions")
}

func (t topicName) cureAutoCreation() string {
	return t.namespaceScope().command("set-auto-topic-creation", "--enable --type non-partitioned")
}

// cureExpiry has no form for a single topic.
func (t topicName) cureExpiry() string {
	return t.namespaceScope().command("set-subscription-expiration-time", "--time 0")
}
