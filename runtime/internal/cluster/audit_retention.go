package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"cep/compiler/network"
	"cep/internal/phrase"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/task"
	"cep/runtime/internal/engine"
)

// retentionInterval is how often the inputs are looked at again, and so how long a warning outlasts its cure.
const retentionInterval = time.Minute

// auditRetention warns of inputs that keep too little to fill a table again, as a new application would need, or that
// keep everything. That holds nothing back now, so it is no problem. A new version is looked at without waiting for turns.
func (a *auditor) auditRetention(ctx, paced context.Context) {
	for version, due := 0, time.Now(); task.Sleep(ctx, task.System, auditInterval); {
		latest, pace := a.app.Latest(), paced
		switch {
		case a.registry.Leading() == nil:
			version = 0
			a.registry.SetWarnings(nil)
			continue
		case latest != version:
			pace = ctx
		case time.Now().Before(due):
			continue
		}
		version, due = latest, time.Now().Add(retentionInterval)
		tables, tablesErr := a.tableWarnings(pace, latest)
		holds, holdsErr := a.holdWarnings(pace)
		if tablesErr == nil && holdsErr == nil { // The other rounds tell of a failure.
			warnings := slices.Concat(tables, holds)
			a.registry.SetWarnings(warnings)
			for _, warning := range warnings {
				a.warnOnce(warning)
			}
		}
	}
}

func (a *auditor) tableWarnings(ctx context.Context, version int) (warnings []string, err error) {
	v, err := a.app.Version(ctx, version)
	if err != nil {
		return nil, err
	}
	net := v.Program.Net
	for _, c := range net.Channels {
		for i, table := range net.Tables {
			if c.From == "" || !engine.IsLiveTable(net, i) || !slices.Contains(c.Types, table.Type) {
				continue
			}
			keeping, err := a.client.Keeping(ctx, c.From)
			if err != nil {
				return nil, err
			}
			if warning := keepsTooLittle(table, c.From, keeping); warning != "" {
				warnings = append(warnings, warning)
			}
		}
	}
	return warnings, nil
}

// keepsTooLittle returns a warning, or nothing. A limit on size may or may not be reached within a ttl, and is let pass.
func keepsTooLittle(table *network.Table, topic string, k broker.Keeping) string {
	needs, rows := broker.Forever, "for ever"
	if table.TTL != network.Forever {
		needs, rows = time.Duration(table.TTL), "for "+phrase.Duration(table.TTL)
	}
	var keeps string
	switch {
	case k.Compacted:
		return ""
	case k.For == 0:
		keeps = "nothing that has been read"
	case k.For != broker.Forever && (needs == broker.Forever || k.For < needs):
		keeps = "messages for " + phrase.Duration(int64(k.For))
	case needs == broker.Forever && k.Megabytes > 0:
		keeps = fmt.Sprintf("at most %d MB", k.Megabytes)
	default:
		return ""
	}
	return fmt.Sprintf("table %s keeps rows %s, but the retention of its topic %s keeps %s, too little to fill the table again in a new application; "+
		"run `%s`, or, if each message has its row's key as its own, `%s`", table.Name, rows, topic, keeps, k.CureRetention(needs), k.CureCompaction())
}
