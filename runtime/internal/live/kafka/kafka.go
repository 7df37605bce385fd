// Package kafka reads a topic of Apache Kafka as a source, and writes one as a destination.
//
// Neither joins a consumer group or keeps offsets in one. A [Source] has its offsets in its places, and a [Destination]
// resolves a commit that a crash left in doubt by a record in a compacted topic.
package kafka

import (
	"errors"
	"net"
	"regexp"
	"strconv"
	"strings"
)

const defaultPort = "9092"

var (
	topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`) // Kafka's own rule
	hostName  = regexp.MustCompile(`^[a-zA-Z0-9._:%-]+$`)
)

// An Address is a topic, and the brokers by which to find it.
type Address struct {
	Brokers []string // each HOST:PORT
	Topic   string
	Label   string // tells apart the topics of one name in several clusters
}

// ParseAddress reads kafka://HOST:PORT,…/TOPIC#LABEL. Its errors quote nothing, since a mistaken address may hold a password.
func ParseAddress(text string) (a Address, err error) {
	_, rest, _ := strings.Cut(text, "://")
	if strings.ContainsAny(rest, "@?") {
		return a, errors.New("a kafka:// address takes no user, password or options: use --kafka-user, --kafka-password-file and the other --kafka flags")
	}
	rest, label, hasLabel := strings.Cut(rest, "#")
	brokers, topic, _ := strings.Cut(rest, "/")
	if !topicName.MatchString(topic) || hasLabel && !topicName.MatchString(label) {
		return a, errors.New("a kafka:// address ends with one topic, of letters, digits, dots, dashes and underscores, as in kafka://localhost:9092/logins")
	}
	for broker := range strings.SplitSeq(brokers, ",") {
		host, port, err := net.SplitHostPort(broker)
		if err != nil {
			host, port, _ = net.SplitHostPort(broker + ":" + defaultPort)
		}
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || !hostName.MatchString(host) {
			return a, errors.New("a kafka:// address starts with its brokers, each HOST:PORT, as in kafka://a:9092,b:9092/logins")
		}
		a.Brokers = append(a.Brokers, net.JoinHostPort(host, port))
	}
	a.Topic, a.Label = topic, label
	return a, nil
}

// Name leaves out the brokers, so that what is kept under it outlasts a change in them.
func (a Address) Name() string {
	if a.Label == "" {
		return "kafka:" + a.Topic
	}
	return "kafka:" + a.Topic + "#" + a.Label
}
