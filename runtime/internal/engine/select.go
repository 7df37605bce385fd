package engine

import (
	"errors"
	"fmt"
	"maps"

	"cep/internal/wire"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/keys"
)

// A user names a key by its text, as [keys.Parse] reads it. So "42" is the key 42 of a rule that goes by an int,
// and "42" of one that goes by a string. The one session of a rule with no key has no name.

// keyNamed returns the key that a text names among the set's, if it names any.
func (k *sessions) keyNamed(text string) (key string, ok bool) {
	if networks, byNetwork := k.watcher.(*networkIndex); byNetwork {
		key, err := networks.keyOf(text)
		return key, err == nil
	}
	return keys.Parse(text, k.owner.key)
}

// named returns the session of the key with that text, if there is one.
func (k *sessions) named(text string) (session, bool) {
	if key, ok := k.keyNamed(text); ok {
		return k.lookUp(key, keys.Hash(key))
	}
	return session{}, false
}

// SaveKey is [Shard.Save] for the sessions of one key.
func (s *Shard) SaveKey(key string, write func(record []byte) error) error {
	c := &checkpointWriter{write: write}
	for _, k := range s.sets {
		if one, found := k.named(key); found && s.speaksFor(k) {
			k.begin(c)
			k.writeSession(c, one, false)
		}
	}
	c.flush()
	return errors.Join(s.err, c.err)
}

// SaveKeyless is [Shard.Save] for the sessions that have no key.
func (s *Shard) SaveKeyless(write func(record []byte) error) error {
	return s.saveSome(func(o *owner) bool { return len(o.key) == 0 }, write)
}

// Forget removes all that the shard's rules, states and tables keep for a key. Nothing fires for it.
// A checkpoint of changes would still name the key, so whoever wants its bytes gone writes a full one next.
func (s *Shard) Forget(key string) error {
	for _, k := range s.sets {
		if one, found := k.named(key); found {
			k.remove(one)
		}
	}
	for _, st := range s.stages {
		maps.DeleteFunc(st.ordinals.counts, func(alike string, _ uint64) bool { return isOrdinalOf(alike, key) })
	}
	return s.err
}

// isOrdinalOf reports whether a text names the key in what [ordinals.identify] counts by.
func isOrdinalOf(alike, text string) bool {
	in := wire.NewReader([]byte(alike))
	in.Bytes() // the rule
	in.Bytes() // the type
	parts := in.Values()
	fields := make([]value.Field, len(parts))
	for i, part := range parts {
		fields[i].Type = value.Of(part.Kind())
	}
	key, ok := keys.Parse(text, fields)
	return ok && key == new(keys.Builder).Of(parts, keys.All(len(parts)))
}

// A KeyFilter picks one key's sessions out of records, without reading them. It serves one goroutine at a time.
type KeyFilter struct {
	key     string
	scratch *Shard
}

// NewKeyFilter returns the filter for a key.
func (p *Program) NewKeyFilter(key string) *KeyFilter {
	return &KeyFilter{key: key, scratch: p.newScratch(0)}
}

// Split cuts a record in two: what it has of the key, and all else. Either is nil if it would be empty.
func (f *KeyFilter) Split(record []byte) (of, others []byte, err error) {
	h, entries, err := readHeader(record)
	k := f.scratch.setOf(h)
	if err != nil || k == nil && h.kind != ordinalsRecord {
		return nil, record, err
	}
	isOfKey := f.readOrdinal
	if k != nil {
		key, named := k.keyNamed(f.key)
		isOfKey = func(in *wire.Reader) bool { return readEntry(in).key == key && named }
	}
	head, in := record[:len(record)-len(entries)], wire.NewReader(entries)
	for in.More() {
		rest, half := in.Rest(), &others
		if isOfKey(in) {
			half = &of
		}
		if *half == nil {
			*half = append(make([]byte, 0, len(head)+len(rest)), head...)
		}
		*half = append(*half, rest[:len(rest)-len(in.Rest())]...)
	}
	if in.Err() != nil {
		return nil, nil, fmt.Errorf("reading sessions: %w", in.Err())
	}
	return of, others, nil
}

// readOrdinal reads one, and reports whether it is the key's.
func (f *KeyFilter) readOrdinal(in *wire.Reader) bool {
	_, alike, _ := in.Int(), in.Text(), in.Uint()
	return isOrdinalOf(alike, f.key)
}
