package server

import (
	"crypto/sha256"
	"fmt"
	"hash/crc32"

	"cep/internal/wire"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/live/journal"
)

// A post that has a key is in the journal from the batch that has its entry on. Package wire writes it:
//
//	reply  once it is finished: its digest, whether it waited, and its outcome
//	note   until then: the same, its pieces, why it broke off, whether it is taken, its last mark, and the turns it set off
const postNote = "post "

// claim returns the post that a request is a repeat of, or else a new one.
func (ps *posts) claim(j *journal.Journal, request Post) (p *post, isNew bool, err error) {
	if request.Key == "" {
		return newPost("", "", request.Wait > 0), true, nil
	}
	digest := postDigest(request)
	lock := &ps.claims[crc32.ChecksumIEEE([]byte(request.Key))%uint32(len(ps.claims))]
	lock.Lock()
	defer lock.Unlock()
	switch p, err = ps.find(j, request.Key); {
	case err != nil:
		return nil, false, err
	case p == nil:
		p = newPost(request.Key, digest, request.Wait > 0)
		ps.byKey.Store(p.key, p)
		return p, true, nil
	case p.digest != digest:
		return nil, false, ErrKeyReused
	}
	return p, false, nil
}

func postDigest(request Post) string {
	h := sha256.New()
	fmt.Fprintf(h, "%q %t\n", request.Channel, request.Wait > 0)
	h.Write(request.Body)
	return string(h.Sum(nil)[:16])
}

// find looks in memory first, since a post leaves that only once its reply is on disk.
func (ps *posts) find(j *journal.Journal, key string) (*post, error) {
	if p, isUnderWay := ps.byKey.Load(key); isUnderWay {
		return p.(*post), nil
	}
	reply, err := j.Reply(key)
	if reply == nil {
		return nil, err
	}
	r := wire.NewReader(reply)
	p := readPost(key, r)
	p.isFinished = true
	p.show(p.standing)
	return p, r.Err()
}

func readPost(key string, r *wire.Reader) *post {
	p := newPost(key, r.Text(), r.Bool())
	p.outcome = readOutcome(r, p.waits)
	return p
}

// keep puts a post's reply or its note in a batch.
func (ps *posts) keep(p *post, c *commit) {
	var w wire.Writer
	w.Text(p.digest)
	w.Bool(p.waits)
	p.outcome.write(&w)
	switch {
	case !p.isFinished:
		ps.writeProgress(&w, p)
		put(&c.Notes, postNote+p.key, w.Buf)
		p.hasNote = true
	case p.hasNote:
		put(&c.Notes, postNote+p.key, nil)
		fallthrough
	default:
		put(&c.Replies, p.key, w.Buf)
	}
	c.bytes += len(w.Buf)
}

func (ps *posts) writeProgress(w *wire.Writer, p *post) {
	w.Uint(p.first)
	w.Uint(p.pieces)
	w.Text(p.brokenOff)
	w.Bool(p.isTaken)
	w.Int(p.last.Time)
	w.Uint(uint64(p.last.Turn))
	for turn, causes := range ps.turns {
		for _, cause := range causes {
			if cause == p {
				w.Int(turn.Time)
				w.Text(turn.Path)
			}
		}
	}
}

// load takes up the posts that were under way when the last process ended. The replay then brings them up to date.
func (ps *posts) load(j *journal.Journal) error {
	defer ps.sort()
	return j.Notes(postNote, func(key string, note []byte) error {
		r := wire.NewReader(note)
		p := readPost(key, r)
		p.first, p.pieces, p.brokenOff, p.isTaken = r.Uint(), r.Uint(), r.Text(), r.Bool()
		p.last.Time, p.last.Turn, p.hasNote = r.Int(), uint32(r.Uint()), true
		for r.More() {
			ps.addTurn(engine.Turn{Time: r.Int(), Path: r.Text()}, p)
		}
		ps.add(p)
		ps.byKey.Store(key, p)
		return r.Err()
	})
}
