package broker

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestALineStoresNothing(t *testing.T) {
	for name, creation := range map[string]map[string]any{
		"topics on demand":             {"allowAutoTopicCreation": true, "topicType": "non-partitioned"},
		"partitioned topics on demand": {"allowAutoTopicCreation": true, "topicType": "partitioned", "defaultNumPartitions": 3},
		"no topics on demand":          {"allowAutoTopicCreation": false},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.server.Admin(t, http.MethodPost, "namespaces/"+f.namespace+"/autoTopicCreation", creation)
			asker := must(f.OpenLine(f.ctx, "answers", "questions"))
			if err := asker.Send(f.ctx, []byte("too early")); err != nil {
				t.Fatal(err)
			}
			hearer := must(f.OpenLine(f.ctx, "questions", "answers"))
			var heard []byte
			for heard == nil && asker.Send(f.ctx, []byte("in time")) == nil {
				waiting, stop := context.WithTimeout(f.ctx, 100*time.Millisecond)
				heard, _ = hearer.Next(waiting)
				stop()
			}
			if string(heard) != "in time" {
				t.Errorf("it heard %q", heard)
			}
			asker.Close()
			hearer.Close()
			for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) { // the broker drops it in its own time
				stats := f.server.Admin(t, http.MethodGet, f.transientPath("questions")+"/stats", nil)
				if strings.Contains(string(stats), `"subscriptions":{}`) {
					break
				}
				if time.Now().After(deadline) {
					t.Fatalf("a subscription is left: %s", stats)
				}
			}

			for _, topic := range []string{"questions", "answers", "never-made"} {
				if err := f.DeleteTransient(f.ctx, topic); err != nil {
					t.Error(err)
				}
			}
			for _, list := range []string{"namespaces/" + f.namespace + "/topics?mode=ALL", "non-persistent/" + f.namespace + "/partitioned"} {
				if left := string(f.server.Admin(t, http.MethodGet, list, nil)); strings.Contains(left, "questions") {
					t.Errorf("%s has %s", list, left)
				}
			}
		})
	}
}
