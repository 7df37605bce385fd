package play

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path"
	"time"

	"cep/internal/web"
)

//go:embed page
var page embed.FS

const (
	// maxBody has room for the longest text, however it is escaped.
	maxBody = 8 * maxText
	// endPatience is how long requests have to clean up at the end. A browser's spare connections would hold out longer.
	endPatience = time.Second
)

// Serve answers on a listener until the context ends.
func (w *Workbench) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{Handler: w.handler(), ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), endPatience)
	defer cancel()
	_ = server.Shutdown(ending) // what is left ends with the process
	return nil
}

func (w *Workbench) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /", serveFile)
	mux.HandleFunc("GET /theme.css", serveTheme)
	mux.HandleFunc("GET /timeline", w.timeline)
	mux.Handle("GET /api/open", route(w, w.opening))
	mux.Handle("GET /api/rows", route(w, w.rows))
	mux.Handle("GET /api/rejected", route(w, w.rejected))
	mux.Handle("GET /api/results", route(w, w.results))
	mux.Handle("GET /api/changes", route(w, w.changes))
	mux.Handle("POST /api/check", route(w, w.check))
	mux.Handle("POST /api/complete", route(w, w.complete))
	mux.Handle("POST /api/format", route(w, w.format))
	mux.Handle("POST /api/run", route(w, w.run))
	mux.Handle("POST /api/save", route(w, w.saveProgram))
	mux.Handle("POST /api/test", route(w, w.saveTest))
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		web.Protect(out.Header(), web.Policy+"; frame-src 'self'")
		if !web.IsLocalName(r.Host) || web.IsFromOtherSite(r) {
			http.Error(out, "the workbench answers only its own page, at the address that `cep play` printed", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(out, r)
	})
}

// mediaTypes are given here since a system's own table may call a script plain text, which a browser then refuses.
var mediaTypes = map[string]string{".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8"}

func serveFile(out http.ResponseWriter, r *http.Request) {
	if mediaType, ok := mediaTypes[path.Ext(r.URL.Path)]; ok {
		out.Header().Set("Content-Type", mediaType)
	}
	http.ServeFileFS(out, r, page, path.Join("page", r.URL.Path))
}

func serveTheme(out http.ResponseWriter, _ *http.Request) {
	out.Header().Set("Content-Type", mediaTypes[".css"])
	_, _ = io.WriteString(out, web.Theme) // the browser has gone
}

// A request is what any of the routes may be given.
type request struct {
	ctx      context.Context
	document *document
	query    url.Values

	Text   string
	Cursor int  // in UTF-16 units
	Keep   bool // a run is to be compared with the same results as the one before it
	Case   string
	Seen   map[string]version // the files that the user has agreed to write, as each was then
}

func (w *Workbench) parse(out http.ResponseWriter, in *http.Request) (r request, err error) {
	if in.Method == http.MethodPost {
		err = json.NewDecoder(http.MaxBytesReader(out, in.Body, maxBody)).Decode(&r)
		_, _ = io.Copy(io.Discard, in.Body) // only at its end does the server watch for the request to be dropped
	}
	if _, isLong := errors.AsType[*http.MaxBytesError](err); isLong || len(r.Text) > maxText {
		return r, errTooLong
	} else if err != nil {
		return r, fmt.Errorf("the request is not the page's JSON: %w", err)
	}
	r.ctx, r.query = in.Context(), in.URL.Query()
	r.document, err = w.document(r.query.Get("program"))
	return r, err
}

// route answers with what a function returns, as JSON, or with its error as text.
func route[Reply any](w *Workbench, answer func(request) (Reply, error)) http.HandlerFunc {
	return func(out http.ResponseWriter, in *http.Request) {
		var reply Reply
		r, err := w.parse(out, in)
		if err == nil {
			reply, err = answer(r)
		}
		if err != nil {
			w.refuse(out, err)
			return
		}
		out.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(out).Encode(reply) // the browser has gone
	}
}

func (w *Workbench) refuse(out http.ResponseWriter, err error) {
	status := http.StatusBadRequest
	if errors.Is(err, errReplaced) {
		status = http.StatusGone
	}
	http.Error(out, w.withoutTemporary(err.Error()), status)
}
