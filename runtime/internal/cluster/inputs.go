package cluster

import (
	"context"

	"cep/runtime/internal/cluster/record"
)

// An inputPartition is a partition and its full name.
type inputPartition struct {
	record.Partition
	name string
}

func (n *node) inputPartitions(ctx context.Context, topics []string) ([]inputPartition, error) {
	var all []inputPartition
	for _, topic := range topics {
		names, err := n.topics.Partitions(ctx, n.app.Name.Input(topic))
		if err != nil {
			return nil, err
		}
		for i, name := range names {
			all = append(all, inputPartition{record.Partition{Topic: topic, Index: i}, name})
		}
	}
	return all, nil
}
