package kafka

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

var errNoAnswer = errors.New("Kafka does not answer")

// A missingTopic is the error of a topic that does not exist.
type missingTopic string

func (name missingTopic) Error() string {
	return fmt.Sprintf("the topic %s does not exist; create it, or mend its name", string(name))
}

// aboutTopic puts a broker's error about a topic in words that name it.
func aboutTopic(name string, err error) error {
	switch {
	case errors.Is(err, kerr.UnknownTopicOrPartition), errors.Is(err, kerr.UnknownTopicID):
		return missingTopic(name)
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return fmt.Errorf("Kafka refuses access to the topic %s; grant it in the brokers' ACLs", name)
	}
	return err
}

// explain adds the cure to what keeps a client from its brokers. The same cause gives the same words, so it is logged once.
func explain(err error) error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w; name the brokers' authority with --kafka-tls-ca, and the brokers as their certificates do", err)
	}
	if _, ok := errors.AsType[*kgo.ErrFirstReadEOF](err); ok {
		return errors.New("the broker hangs up at once: it is restarting, or wants other settings of --kafka-tls, --kafka-tls-cert or --kafka-sasl")
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Addr != nil {
		return fmt.Errorf("the broker at %s cannot be reached: %w", op.Addr, op.Err)
	} else if ok && op.Op == "remote error" {
		return fmt.Errorf("the broker refuses the connection (%w); check --kafka-tls-cert and --kafka-tls-key", op.Err)
	}
	switch {
	case strings.Contains(err.Error(), "tls alert record"): // the client has no type for it
		return errors.New("the broker speaks TLS; add --kafka-tls")
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return errors.New("Kafka refuses the user or the password; check --kafka-user, --kafka-password-file and --kafka-sasl")
	case errors.Is(err, kerr.UnsupportedSaslMechanism), errors.Is(err, kerr.IllegalSaslState):
		return errors.New("the broker's listener does not take this kind of SASL; check --kafka-sasl and the port")
	}
	return err
}
