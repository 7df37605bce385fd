package play

import (
	"bytes"
	"context"
	"sync"

	lines "github.com/rogpeppe/go-internal/diff"

	"cep/cmd/internal/diff"
	"cep/cmd/internal/program"
)

// A comparison is made when it is first asked for, and serves one request at a time.
type comparison struct {
	mu   sync.Mutex
	made *diff.Comparison
}

// use calls do with the comparison of two outcomes. If the context ends while that is being made, nothing is kept.
func (c *comparison) use(ctx context.Context, before, after *outcome, do func(*diff.Comparison) error) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.made == nil {
		// A comparison keeps its context, which must therefore outlive this request.
		lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
		spare := context.AfterFunc(ctx, cancel)
		c.made, err = diff.Compare(lasting, before.results, after.results)
		if isSpared := spare(); !isSpared {
			c.drop()
			return ctx.Err()
		} else if err != nil {
			return err
		}
	}
	return do(c.made)
}

func (c *comparison) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop()
}

func (c *comparison) drop() {
	if c.made != nil {
		c.made.Close()
		c.made = nil
	}
}

// changes is what an edit has done to the results.
type changes struct {
	*list[change]
	Edit  string        `json:"edit"` // as the hunks of a unified diff
	Rules []diff.Counts `json:"rules"`
}

type change struct {
	Kind string  `json:"kind"`
	Old  *result `json:"old"`
	New  *result `json:"new"`
}

// changes returns nil if there is no earlier run to compare with.
func (w *Workbench) changes(r request) (*changes, error) {
	latest, err := w.runs.named(r)
	if err != nil || latest.before == nil {
		return nil, err
	}
	c, rule := &changes{list: newList[change](r, 0), Edit: hunks(latest.before.text, latest.text)}, r.query.Get("rule")
	return c, latest.comparison.use(r.ctx, latest.before, latest.outcome, func(compared *diff.Comparison) error {
		for _, name := range program.Picked(nil).Names(latest.program.Network, latest.before.program.Network) {
			n := compared.Counts(name)
			c.Rules = append(c.Rules, n)
			if rule == "" || rule == name {
				c.Total += n.Changed + n.Moved + n.Gone + n.New
			}
		}
		return compared.Visit(rule, c.From, func(d diff.Change) bool {
			c.Items = append(c.Items, change{d.Kind, resultOf(d.Old), resultOf(d.New)})
			return len(c.Items) < pageSize
		})
	})
}

func hunks(before, after string) string {
	unified := lines.Diff("", []byte(before), "", []byte(after))
	return string(unified[max(bytes.Index(unified, []byte("@@")), 0):])
}
