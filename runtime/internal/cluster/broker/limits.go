package broker

import "strings"

// A limit is one that an administrator may set on how much a namespace's clients use.
type limit struct {
	words   string // in the broker's refusal
	of      string
	setting string // in broker.conf
	command string // of `pulsar-admin namespaces`, if it has one
}

var limits = []limit{
	{"max producers limit", "producers on a topic", "maxProducersPerTopic", "set-max-producers-per-topic"},
	{"Topic reached max consumers limit", "consumers on a topic", "maxConsumersPerTopic", "set-max-consumers-per-topic"},
	{"Subscription reached max consumers limit", "consumers on a subscription", "maxConsumersPerSubscription", "set-max-consumers-per-subscription"},
	{"maximum number of subscriptions", "subscriptions on a topic", "maxSubscriptionsPerTopic", "set-max-subscriptions-per-topic"},
	{"maximum number of topics", "topics in a namespace", "maxTopicsPerNamespace", "set-max-topics-per-namespace"},
	{"max same address producers", "a topic's producers from one address", "maxSameAddressProducersPerTopic", ""},
	{"max same address consumers", "a topic's consumers from one address", "maxSameAddressConsumersPerTopic", ""},
}

// limitIn returns the limit that a refusal names, or nil.
func limitIn(refusal string) *limit {
	for i, l := range limits {
		if strings.Contains(refusal, l.words) {
			return &limits[i]
		}
	}
	return nil
}

func (l *limit) reached(action string) error {
	cure := "the broker's " + l.setting
	if l.command != "" {
		cure = "it with `pulsar-admin namespaces " + l.command + "`, or " + cure + ","
	}
	return failf(ErrBlocked, "cannot %s: Pulsar's limit on %s is reached; raise %s to what docs/deployment.md says that an application needs", action, l.of, cure)
}
