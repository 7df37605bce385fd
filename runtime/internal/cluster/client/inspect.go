package client

import (
	"context"
	"io"
	"maps"
	"slices"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine/inspect"
)

// Inspect prints what an application keeps for a key. If some slots give no answer, it prints what the others have,
// and fails with their names. If the target has no name, the application is found as for [Status].
func Inspect(ctx context.Context, program string, t Target, q inspect.Question, out, notes io.Writer) error {
	if err := q.Check(); err != nil {
		return Usage(err)
	}
	// This comes first, so that a mistyped name makes no topics.
	client, app, err := t.open(ctx, program)
	if err != nil {
		return err
	}
	defer client.Close()
	line, err := client.OpenLine(ctx, app.Name.Answers(), app.Name.Questions())
	if err != nil {
		return err
	}
	defer line.Close()
	return q.Answer(out, func(q inspect.Question) (*inspect.Report, error) { return look(ctx, line, app, q, notes) })
}

func look(ctx context.Context, line *broker.Line, app *application.Application, q inspect.Question, notes io.Writer) (*inspect.Report, error) {
	question := record.Question{Kind: record.SessionsOfNoKey}
	if q.Key != nil {
		question = record.Question{Kind: record.SessionsOfKey, Key: *q.Key}
	}
	found, err := ask(ctx, line, app, question, notes)
	if err != nil {
		return nil, err
	}
	inspection, err := found.version.Program.NewInspection(q)
	if err != nil {
		return nil, Usage(err)
	}
	clock := record.LongAgo
	for _, answer := range found.answers {
		clock = max(clock, answer.Clock)
		for _, sessions := range answer.Sessions {
			if err := inspection.Add(sessions, answer.Clock); err != nil {
				return nil, err
			}
		}
	}
	report, err := inspection.Report(clock)
	if err != nil {
		return nil, err
	}
	for _, id := range slices.SortedFunc(maps.Keys(found.faults), record.SlotID.Compare) {
		report.Unanswered, report.Complete = append(report.Unanswered, id.String()), false
	}
	return report, found.missing()
}
