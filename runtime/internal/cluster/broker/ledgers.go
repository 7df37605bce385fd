package broker

import "context"

// A Ledger is a run of a partition's entries, which are numbered from 0. The one being written counts as empty.
type Ledger struct {
	ID      int64 `json:"ledgerId"`
	Entries int64
}

// Ledgers are those that a partition stores, oldest first.
type Ledgers []Ledger

// Ledgers asks the admin API for them.
func (c *Client) Ledgers(ctx context.Context, partition string) (Ledgers, error) {
	var stats struct{ Ledgers Ledgers }
	err := c.get(ctx, "ledgers", partition, "/internalStats", &stats)
	return stats.Ledgers, err
}

// Between counts the entries after one position, up to and including another. The count is exact if both are in one
// ledger, or if the list reaches the second. Otherwise it may be too low.
func (ls Ledgers) Between(after, through Position) (entries int64, exact bool) {
	if after.Ledger >= through.Ledger {
		if after.Ledger == through.Ledger {
			entries = max(0, through.Entry-after.Entry)
		}
		return entries, true
	}
	for _, l := range ls {
		switch {
		case l.ID >= through.Ledger:
			exact = true
		case l.ID == after.Ledger:
			entries += max(0, l.Entries-after.Entry-1)
		case l.ID > after.Ledger:
			entries += l.Entries
		}
	}
	return entries + through.Entry + 1, exact
}
