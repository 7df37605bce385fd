package remote

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"

	"cep/internal/escape"
)

// A Deployment is a program for a server, and what may be lost for it.
type Deployment struct {
	File         []byte // .cepx
	Reset        []string
	Warm, DryRun bool
	// Approve, if set, is called after the list if state would be lost that Reset does not name. If it fails, nothing is changed.
	Approve func() error
	List    io.Writer
}

// deployed is the reply to a deploy, or to its dry run.
type deployed struct {
	Name          string
	From, Version int
	Changes       string
	Loses         bool
	Notes         []string
}

// Deploy lists what becomes of the state, and returns once the program runs. The server waits for nobody's answer,
// so if the list has become untrue by then, it starts again.
func (c *Client) Deploy(ctx context.Context, d Deployment) error {
	for {
		err := c.tryDeploy(ctx, d)
		if _, isStale := answered(err, http.StatusPreconditionFailed); !isStale {
			return err
		}
		fmt.Fprintln(c.notes, "cep: another deploy has come first, or the state has changed; comparing again")
	}
}

func (c *Client) tryDeploy(ctx context.Context, d Deployment) error {
	listed, err := c.postDeploy(ctx, d, url.Values{"dry_run": {"true"}})
	if err != nil {
		return err
	}
	if _, err := io.WriteString(d.List, escape.Lines(listed.Changes)); err != nil {
		return err
	}
	if listed.Loses && d.Approve != nil {
		if err := d.Approve(); err != nil {
			return err
		}
	}
	if d.DryRun {
		return nil
	}
	done, err := c.postDeploy(ctx, d, url.Values{"from": {strconv.Itoa(listed.From)}, "lose": {strconv.FormatBool(listed.Loses)}})
	if isOutage(err) && !isHalted(err) || err != nil && ctx.Err() != nil {
		return fmt.Errorf("%w\nthe server has the old program or the new, whole: `cep status` shows which, and the same deploy may be run again", err)
	} else if err != nil {
		return err
	}
	for _, note := range done.Notes {
		fmt.Fprintln(c.notes, "cep:", escape.Line(note))
	}
	fmt.Fprintf(c.notes, "cep: version %d of %s is active\n", done.Version, escape.Line(done.Name))
	return nil
}

func (c *Client) postDeploy(ctx context.Context, d Deployment, more url.Values) (reply deployed, err error) {
	query := url.Values{"reset": d.Reset, "warm": {strconv.FormatBool(d.Warm)}}
	maps.Copy(query, more)
	err = c.JSON(ctx, Request{Method: http.MethodPost, Path: "/v1/deploy", Query: query, Body: d.File, Long: true}, &reply)
	return reply, err
}
