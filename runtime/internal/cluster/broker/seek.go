package broker

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"
)

// CheckName fails with [ErrOptions] if no topic can have the name.
func (c *Client) CheckName(topic string) error {
	_, err := c.parseTopic(topic)
	return err
}

// SeekAfter moves a subscription, forwards or back, to what follows a position. The broker drops its consumers.
func (c *Client) SeekAfter(ctx context.Context, partition, subscription string, after Position) error {
	next := Position{Ledger: after.Ledger, Entry: after.Entry + 1}
	if after == Earliest {
		next = Earliest
	}
	return c.seek(ctx, partition, subscription, "", map[string]int64{"ledgerId": next.Ledger, "entryId": next.Entry})
}

// SeekTime is SeekAfter for the first entry that was published at or after a time. It returns the position before that.
// The broker searches by halves, so it takes the producers' clocks to agree.
func (c *Client) SeekTime(ctx context.Context, partition, subscription string, t time.Time) (Position, error) {
	if err := c.seek(ctx, partition, subscription, fmt.Sprint("/", max(t.UnixMilli(), 0)), nil); err != nil {
		return Earliest, err
	}
	cursor, err := c.Cursor(ctx, partition, subscription)
	return cursor.Acked, err
}

func (c *Client) seek(ctx context.Context, partition, subscription, rest string, body any) error {
	name, err := c.parseTopic(partition)
	if err != nil {
		return err
	}
	path := name.path("/subscription/" + url.QueryEscape(subscription) + "/resetcursor" + rest)
	return c.call(ctx, "move the subscription "+subscription+" of "+name.full, http.MethodPost, path, body, nil)
}

// Stored is what a partition has of its past.
type Stored struct {
	Ledgers Ledgers
	Last    Position            `json:"lastConfirmedEntry"` // which may have been deleted
	Cursors map[string]struct{} // by the escaped name of their subscription
}

// Stored asks the admin API.
func (c *Client) Stored(ctx context.Context, partition string) (s Stored, err error) {
	err = c.get(ctx, "ledgers", partition, "/internalStats", &s)
	return s, err
}

// HasAfter reports whether it stores any entry after a position.
func (s *Stored) HasAfter(p Position) bool {
	return s.Last.Entry >= 0 && s.Last.After(p) ||
		slices.ContainsFunc(s.Ledgers, func(l Ledger) bool { return l.Entries > 0 && Position{Ledger: l.ID, Entry: l.Entries - 1}.After(p) })
}

// The reasons why a partition cannot be read on from a position.
var (
	ErrTrimmed    = errors.New("the broker has deleted that entry, and may have deleted later ones")
	ErrOtherTopic = errors.New("it has never had that entry, so it is another topic of the same name")
)

// Follows says why a partition may lack some of what came after a position, if it may.
// A ledger that has been deleted leaves no trace of how many entries it had.
func (s *Stored) Follows(p Position) error {
	i := slices.IndexFunc(s.Ledgers, func(l Ledger) bool { return l.ID >= p.Ledger })
	switch {
	case p == Earliest:
	case i < 0:
		return ErrOtherTopic
	case p == s.Last:
	case s.Ledgers[i].ID == p.Ledger:
		if p.Entry >= s.Ledgers[i].Entries && (p.Ledger != s.Last.Ledger || p.After(s.Last)) {
			return ErrOtherTopic
		}
	case i == 0:
		return ErrTrimmed
	case p.Entry >= 0: // Only an empty ledger goes before an older one does.
		return ErrOtherTopic
	}
	return nil
}
