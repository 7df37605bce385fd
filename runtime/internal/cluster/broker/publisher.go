package broker

import (
	"context"
	"strings"
)

// applicationProperty is the property of a result, or of a dead letter, that names its application.
// Two applications that run one program on the same events give their results the same ids.
const applicationProperty = "application"

// ApplicationOf returns APP for a producer named cep.APP.…, and nothing for any other.
func ApplicationOf(producer string) string {
	if parts := strings.SplitN(producer, ".", 3); len(parts) == 3 && parts[0] == "cep" {
		return parts[1]
	}
	return ""
}

func (r *Results) sign(m *Outgoing) {
	if r.application == "" {
		return
	}
	if m.Properties == nil {
		m.Properties = map[string]string{}
	}
	m.Properties[applicationProperty] = r.application
}

// warnOfOthers looks at a partition's oldest message, once for each client. So the later of two applications learns
// of the earlier, whether or not that still runs.
func (r *Results) warnOfOthers() {
	log := r.client.log
	if _, repeat := log.searched.LoadOrStore(r.topic, true); repeat || r.application == "" {
		return
	}
	ctx, cancel := context.WithTimeout(r.alive, requestTimeout)
	defer cancel()
	oldest, err := r.client.oldest(ctx, r.topic)
	if err != nil {
		log.searched.Delete(r.topic) // The next writer tries again.
	} else if other := ApplicationOf(oldest.Producer); other != "" && other != r.application {
		log.out.Warn("another application has published to this output, and its results may have the same ids",
			"topic", r.topic, "application", other,
			"cure", "give each application an output of its own, or have subscribers tell results apart by their property `"+applicationProperty+"`")
	}
}

// oldest waits for a partition's first message.
func (c *Client) oldest(ctx context.Context, partition string) (Message, error) {
	follower, err := c.Follow(ctx, partition, Earliest)
	if err != nil {
		return Message{}, err
	}
	defer follower.Close()
	return follower.Next(ctx)
}
