package api

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"cep/compiler"
	"cep/compiler/network"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/inspect"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live/server"
)

// maxCommand bounds the body of a deploy or of an erasure.
const maxCommand = 64 << 20

// getProgram sends the .cepx file that runs.
func getProgram(c *call) error {
	net, version, err := c.server.Program(c.r.Context())
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", "application/octet-stream")
	c.w.Header().Set("Cep-Version", strconv.Itoa(version))
	_, _ = c.w.Write(network.Encode(net.Program)) // it fails only once the client has gone
	return nil
}

type deployReply struct {
	Error   string   `json:"error,omitempty"`
	Name    string   `json:"name"`
	From    int      `json:"from"`
	Version int      `json:"version"`
	Changes string   `json:"changes"`
	Loses   bool     `json:"loses"`
	Notes   []string `json:"notes,omitempty"`
}

func postDeploy(c *call) error {
	d, err := readDeployment(c)
	if err != nil {
		return err
	}
	done, err := c.server.Deploy(c.r.Context(), d)
	var list strings.Builder
	_ = engine.WriteChanges(&list, done.Changes, done.Held) // a builder takes all
	reply := deployReply{Name: d.Program.Name, From: done.From, Version: done.Version, Changes: list.String(), Loses: done.NeedsApproval(), Notes: done.Notes}
	switch {
	case err == nil:
		writeJSON(c.w, http.StatusOK, reply)
	case errors.Is(err, server.ErrWouldLose), errors.Is(err, server.ErrOvertaken):
		reply.Error, reply.Version = err.Error(), done.From
		writeJSON(c.w, http.StatusPreconditionFailed, reply)
	case errors.As(err, new(server.Refusal)):
		return failure{http.StatusConflict, err}
	default:
		return err
	}
	return nil
}

func readDeployment(c *call) (d server.Deployment, err error) {
	q := c.query()
	d = server.Deployment{Reset: q.Values["reset"], Lose: q.flag("lose"), From: q.number("from"), Warm: q.flag("warm"), DryRun: q.flag("dry_run")}
	if err := q.check("reset", "lose", "from", "warm", "dry_run"); err != nil {
		return d, err
	}
	d.Program, err = c.program()
	return d, err
}

// program returns the one that is the request's body.
func (c *call) program() (*network.Network, error) {
	file, err := c.body(maxCommand)
	if err != nil {
		return nil, err
	}
	net, err := compiler.Load(file)
	if err != nil {
		return nil, failf(http.StatusBadRequest, "the body must be a .cepx file, as `cepc compile` writes: %w", err)
	}
	return net, nil
}

func getState(c *call) error {
	q := c.query()
	question := inspect.Question{Rule: q.Get("rule"), Limit: q.number("limit"), JSON: !q.flag("text")}
	if q.Has("key") {
		question.Key = new(q.Get("key"))
	}
	if err := q.check("key", "rule", "limit", "text"); err != nil {
		return err
	}
	var failed error
	_ = question.Answer(c.w, func(question inspect.Question) (report *inspect.Report, _ error) { // writing fails only once the client has gone
		c.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		if question.JSON {
			c.w.Header().Set("Content-Type", "application/json")
		}
		report, failed = c.server.Inspect(c.r.Context(), question)
		return report, failed
	})
	return failed
}

// postForget takes its keys in the body, as a form does, since proxies keep URLs in their logs.
func postForget(c *call) error {
	body, err := c.body(maxCommand)
	if err != nil {
		return err
	}
	form, err := url.ParseQuery(strings.TrimRight(string(body), "\r\n"))
	if err != nil || len(form) != 1 || !form.Has("key") {
		return failf(http.StatusBadRequest, "the body must name the keys as a form does, as in key=ann&key=bob")
	}
	if slices.ContainsFunc(form["key"], func(key string) bool { return len(key) > inspect.MaxKey }) {
		return failf(http.StatusBadRequest, "a key takes up to %d bytes", inspect.MaxKey)
	}
	unknown, err := c.server.Forget(c.r.Context(), form["key"])
	if err == nil {
		writeJSON(c.w, http.StatusOK, map[string][]string{"unknown": append([]string{}, unknown...)})
	}
	return err
}

func postStop(c *call) error {
	undelivered, err := c.server.Stop(c.r.Context())
	if err == nil {
		writeJSON(c.w, http.StatusOK, map[string]any{"undelivered": undelivered})
	}
	return err
}

func getExport(c *call) error {
	err := c.server.Export(c.r.Context(), func(x server.Exported, file io.Reader) error {
		h := c.w.Header()
		h.Set("Content-Type", "application/octet-stream")
		h.Set("Content-Length", strconv.FormatInt(x.Bytes, 10))
		h.Set("Cep-Program", url.PathEscape(x.Name))
		h.Set("Cep-Version", strconv.Itoa(x.Version))
		h.Set("Cep-Sessions", strconv.FormatInt(x.Sessions, 10))
		h.Set("Cep-Events", strconv.FormatInt(x.Events, 10))
		h.Set("Cep-Stopped", strconv.FormatBool(x.Stopped))
		if x.Clock != order.Start {
			h.Set("Cep-Clock", time.Unix(0, x.Clock).UTC().Format(time.RFC3339Nano))
		}
		_, _ = io.Copy(impatient{c.w}, file) // the length tells the client if it is cut short
		return nil
	})
	if errors.Is(err, server.ErrBusy) {
		return failure{http.StatusTooManyRequests, err}
	}
	return err
}
