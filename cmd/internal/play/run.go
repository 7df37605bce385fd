package play

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/program"
	"cep/compiler"
	"cep/runtime/replay"
)

var errReplaced = errors.New("a later run has taken this one's place, perhaps in another window")

// An outcome is a program and its results, which is all that a comparison needs of a run.
type outcome struct {
	text    string
	program *compiler.Program
	results *spool
}

// A run is one that has succeeded.
type run struct {
	*outcome
	overview
	document    *document
	sample      stamp
	rejected    *spool
	hasFindings bool

	before     *outcome // what it is compared with, if anything
	comparison comparison
}

// An overview is what the page is told of a run at once.
type overview struct {
	ID           string      `json:"id"`
	Rules        []ruleCount `json:"rules"`
	Results      int         `json:"results"`
	Rejected     int         `json:"rejected"` // late rows too
	Notes        []string    `json:"notes"`    // the summary that `cep run` prints
	Reports      string      `json:"reports"`  // the first few of each cause
	Case         string      `json:"case"`     // a name for its test
	Milliseconds int64       `json:"milliseconds"`
}

type ruleCount struct {
	Name    string `json:"name"`
	HasKey  bool   `json:"hasKey"`
	Results int    `json:"results"`
}

func (w *Workbench) run(r request) (overview, error) {
	latest, err := w.runOf(r)
	if err != nil {
		return overview{}, err
	}
	return latest.overview, nil
}

// runOf returns the run of a request's text, which is the latest if neither the program nor the sample has changed.
func (w *Workbench) runOf(r request) (*run, error) {
	compiled, err := r.document.compile(r.Text, compiler.Options{Set: &w.options.Set})
	if err != nil {
		return nil, fmt.Errorf("the program has mistakes: %w", err)
	}
	ctx, cancel := w.runs.begin(r.ctx)
	defer cancel()
	sample := stampOf(r.document.sample...)
	if latest := w.runs.latestOf(r.document); latest != nil && latest.sample == sample && bytes.Equal(latest.program.Cepx, compiled.Cepx) {
		return latest, nil
	}
	results, errResults := newSpool()
	rejected, errRejected := newSpool()
	next := &run{outcome: &outcome{r.Text, compiled, results}, document: r.document, sample: sample, rejected: rejected}
	if err = cmp.Or(errResults, errRejected); err == nil {
		err = w.execute(ctx, next)
	}
	if err == nil {
		err = w.runs.adopt(ctx, next, r.Keep)
	}
	if err != nil {
		next.close(nil)
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return next, nil
}

// execute fills a run's spools and its overview.
func (w *Workbench) execute(ctx context.Context, r *run) error {
	net, started := r.program.Network, time.Now()
	o, err := w.runOptions(r.document, net)
	if err != nil {
		return err
	}
	byName := map[string]*ruleCount{}
	r.Rules = make([]ruleCount, len(net.Rules))
	for i, rule := range net.Rules {
		r.Rules[i] = ruleCount{Name: rule.Name, HasKey: len(rule.Key) > 0}
		byName[rule.Name] = &r.Rules[i]
	}
	var reports strings.Builder // a run that keeps its rejected rows reports only a few of each cause
	o.Reports, o.OmitIDs = &reports, true
	o.Results = tally(r.results, func(line []byte) {
		byName[string(program.RuleOf(line))].Results++
		r.Results++
	})
	o.Rejected = tally(r.rejected, func([]byte) { r.Rejected++ })
	summary, err := replay.Run(ctx, net, o)
	if err != nil {
		return err
	}
	for _, line := range summary.Lines() {
		r.Notes = append(r.Notes, w.withoutTemporary(line))
	}
	r.ID, r.Reports, r.Milliseconds = rand.Text(), w.withoutTemporary(reports.String()), time.Since(started).Milliseconds()
	r.hasFindings = summary.Findings()
	r.Case = w.proposeCase(r)
	return nil
}

// tally returns a writer that also shows each line to count.
func tally(w io.Writer, count func(line []byte)) io.Writer {
	return io.MultiWriter(w, cli.FilterLines(io.Discard, func(line []byte) bool {
		count(line)
		return false
	}))
}

// close removes the run's files, but for those of an outcome that another has taken over.
func (r *run) close(spared *outcome) {
	for _, o := range []*outcome{r.outcome, r.before} {
		if o != nil && o != spared {
			o.results.close()
		}
	}
	r.rejected.close()
	r.comparison.close()
}
