package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// take turns what a job has brought into pieces.
func (r *reader) take(ctx context.Context, job *fetchJob) error {
	if job.described != nil {
		if err := r.adopt(ctx, job.described); err != nil {
			return err
		}
	} else if !r.isOpen && job.err != nil {
		return r.await(ctx, job.err)
	}
	if job.err != nil || job.broker == unknown {
		for _, p := range r.ledBy(job.broker) {
			p.fail(cmp.Or(job.err, fmt.Errorf("partition %d of %s has no leader", p.number, r.topic.name)))
		}
		return nil
	}
	for i := range job.fetched {
		fetched := &job.fetched[i]
		// Another leader may have served it meanwhile, or it may be another topic's by now.
		if from, ok := job.asked[fetched.Partition]; ok && job.topic.id == r.topic.id && r.partitions[fetched.Partition].position == from {
			if err := r.takePartition(ctx, r.partitions[fetched.Partition], fetched); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) takePartition(ctx context.Context, p *partition, fetched *kmsg.FetchResponseTopicPartition) error {
	switch err := kerr.ErrorForCode(fetched.ErrorCode); {
	case errors.Is(err, kerr.OffsetOutOfRange):
		return r.findRange(ctx, p)
	case err != nil:
		p.fail(aboutTopic(r.topic.name, err))
		return nil
	case fetched.DivergingEpoch.EndOffset != unknown:
		return r.rewind(ctx, p, min(fetched.DivergingEpoch.EndOffset, p.offset))
	}
	p.end = fetched.LastStableOffset
	records, next, err := r.unpacker.unpack(fetched, p.position)
	if next != p.position {
		r.served++
		p.served = r.served
	}
	for len(records) > 0 {
		rows, rest := r.unpacker.rows(records)
		records = rest
		if len(rest) > 0 {
			p.position, p.isCaughtUp = position{rest[0].Offset, unknown}, false
		} else {
			p.position, p.isCaughtUp = next, next.offset >= p.end
		}
		piece := p.piece()
		piece.Rows = rows
		if err := r.to.Put(ctx, piece); err != nil {
			return err
		}
	}
	p.position, p.isCaughtUp = next, next.offset >= p.end
	if large, ok := errors.AsType[*kgo.ErrDecompressTooLarge](err); ok {
		return r.skip(ctx, p, large.NextOffset, "are lost: their batch unpacks to more than %d MiB", maxBatchBytes>>20)
	}
	p.trouble.set(nil)
	if err != nil {
		p.fail(fmt.Errorf("offset %d of %s-%d cannot be read: %w", p.offset, r.topic.name, p.number, err))
	}
	return nil
}

// findRange moves a partition whose offset is not in its log.
func (r *reader) findRange(ctx context.Context, p *partition) error {
	p.isCaughtUp = false
	if err := r.tell(ctx); err != nil { // the answers may be long in coming
		return err
	}
	starts, errStart := offsetsAt(ctx, r.client, r.topic.name, logStart, p.number)
	ends, errEnd := offsetsAt(ctx, r.client, r.topic.name, logEnd, p.number)
	switch err := cmp.Or(errStart, errEnd); {
	case err != nil:
		p.fail(err)
		return nil
	case p.offset < starts[p.number]:
		return r.skip(ctx, p, starts[p.number], "were deleted before they were read; raise the topic's retention")
	case p.offset > ends[p.number] || p.epoch != unknown: // the leader knows no such epoch
		return r.rewind(ctx, p, min(ends[p.number], p.offset))
	}
	p.fail(kerr.OffsetOutOfRange)
	return nil
}

// skip goes on at a later offset, and says what became of those before.
func (r *reader) skip(ctx context.Context, p *partition, to int64, format string, args ...any) error {
	return r.move(ctx, p, to, r.lose("offsets %d to %d of %s-%d %s", p.offset, to-1, r.topic.name, p.number, fmt.Sprintf(format, args...)))
}

// rewind goes back to where the log is last the one that was read. What was read beyond there has had its effect.
func (r *reader) rewind(ctx context.Context, p *partition, to int64) error {
	return r.move(ctx, p, to, r.lose("the log of %s-%d was truncated, as when a broker loses data: it had been read up to offset %d, and is now read from %d",
		r.topic.name, p.number, p.offset, to))
}

func (r *reader) move(ctx context.Context, p *partition, to int64, lost string) error {
	p.position, p.isCaughtUp, p.trouble = position{to, unknown}, false, trouble{}
	piece := p.piece()
	piece.Lost = lost
	return r.to.Put(ctx, piece)
}
