package cluster

import (
	"bytes"
	"errors"
	"fmt"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/slot"
	"cep/runtime/internal/engine"
)

// A draft is one slot's answer in the making.
type draft struct {
	record.Answer
	question record.Question
	done     bool

	bytes  int // of its sessions
	census *engine.ShardCensus
}

var (
	errLargeAnswer   = fmt.Errorf("it has over %d MiB for that key; write a file with `cep export`, and inspect that", record.MaxAnswer>>20)
	errLaterQuestion = errors.New("its node does not know this question; use the release of cep that the nodes run")
)

// work is an [owner.Work].
func (d *draft) work(v slot.View) (done bool) {
	if v.Version != d.Version {
		d.census = nil // a switch has replaced the shard
	}
	d.Answer, d.done = record.Answer{Version: v.Version, Clock: v.Clock}, true
	var err error
	switch kind := d.question.Kind; {
	case v.Shard == nil:
	case kind == record.SessionsOfKey:
		err = v.Shard.SaveKey(d.question.Key, d.add)
	case kind == record.SessionsOfNoKey:
		err = v.Shard.SaveKeyless(d.add)
	case kind == record.CensusOfOwners:
		if d.census == nil {
			d.census = v.Shard.NewCensus(d.question.Owners)
		}
		d.Holdings = d.census.Holdings
		d.done, err = d.census.CountMore(v.Clock)
	default:
		err = errLaterQuestion
	}
	if err != nil {
		d.Sessions, d.Failure, d.done = nil, err.Error(), true
	}
	return d.done
}

func (d *draft) add(sessions []byte) error {
	d.bytes += len(sessions)
	if d.bytes > record.MaxAnswer {
		return errLargeAnswer
	}
	d.Sessions = append(d.Sessions, bytes.Clone(sessions))
	return nil
}
