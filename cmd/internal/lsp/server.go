// Package lsp serves the Language Server Protocol: diagnostics, completion, hover,
// definitions, references, rename and formatting.
//
// It knows no more of the language than the compiler tells it. Whenever a document
// changes, the server compiles the open ones, with unsaved text in place of what is
// on disk, and answers from the compiler's index of names. Messages are handled one
// at a time and in order, so nothing is locked and no answer is stale.
//
// The workbench needs no protocol, and calls [Complete] and [Colours] itself.
package lsp

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"cep/lang/diag"
	"cep/lang/format"
)

type server struct {
	out       io.Writer
	version   string
	root      string               // the workspace's folder, if there is one
	documents map[string]*document // the open ones, by path
	marked    map[string]bool      // the paths for which the editor shows diagnostics
}

// A document is a file that is open in the editor.
type document struct {
	uri     string
	file    *diag.File // its name is its path
	program *compilation
}

// Serve answers an editor until it says exit or closes the input.
func Serve(in io.Reader, out io.Writer, version string) error {
	s := &server{out: out, version: version, documents: map[string]*document{}, marked: map[string]bool{}}
	for r := bufio.NewReader(in); ; {
		body, err := readFrame(r)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var request message
		switch err = json.Unmarshal(body, &request); {
		case err != nil:
			err = s.reply(json.RawMessage("null"), nil, &rpcError{codeParseError, "the message is not JSON-RPC"})
		case request.Method == "exit":
			return nil
		default:
			if result, failure := s.handle(request); request.ID != nil {
				err = s.reply(request.ID, result, failure)
			}
		}
		if err != nil {
			return err
		}
	}
}

func (s *server) reply(id json.RawMessage, result any, failure error) (err error) {
	response := message{ID: id}
	if failure == nil {
		response.Result, failure = json.Marshal(result)
	}
	if failure != nil && !errors.As(failure, &response.Error) {
		response.Error = &rpcError{codeInternalError, failure.Error()}
	}
	return writeFrame(s.out, response)
}

// queries are the methods that ask about an open document.
var queries = map[string]func(*server, *document, params) (any, error){
	"textDocument/completion":    (*server).complete,
	"textDocument/hover":         (*server).hover,
	"textDocument/definition":    (*server).definition,
	"textDocument/references":    (*server).references,
	"textDocument/prepareRename": (*server).prepareRename,
	"textDocument/rename":        (*server).rename,
	"textDocument/formatting":    (*server).format,
}

func (s *server) handle(request message) (any, error) {
	var p params
	if request.Params != nil && json.Unmarshal(request.Params, &p) != nil {
		return nil, &rpcError{codeInvalidParams, "the parameters do not fit " + request.Method}
	}
	path := pathOf(p.TextDocument.URI)
	switch request.Method {
	case "initialize":
		return s.initialize(p), nil
	case "shutdown":
		return nil, nil
	case "textDocument/didOpen":
		return nil, s.open(p.TextDocument.URI, p.TextDocument.Text)
	case "textDocument/didChange":
		if len(p.ContentChanges) == 0 {
			return nil, nil
		}
		return nil, s.open(p.TextDocument.URI, p.ContentChanges[len(p.ContentChanges)-1].Text)
	case "textDocument/didClose":
		delete(s.documents, path)
		return nil, s.refresh("")
	case "textDocument/didSave", "workspace/didChangeWatchedFiles":
		return nil, s.refresh("")
	}
	query, doc := queries[request.Method], s.documents[path]
	switch {
	case query == nil:
		return nil, &rpcError{codeMethodNotFound, request.Method + " is not served"}
	case doc == nil:
		return nil, &rpcError{codeInvalidParams, fmt.Sprintf("%s is not open", p.TextDocument.URI)}
	}
	return query(s, doc, p)
}

func (s *server) initialize(p params) object {
	if p.RootURI != "" {
		s.root = pathOf(p.RootURI)
	}
	const wholeText = 1
	return object{
		"serverInfo": object{"name": "cepc", "version": s.version},
		"capabilities": object{
			"textDocumentSync":           object{"openClose": true, "change": wholeText, "save": true},
			"completionProvider":         object{"triggerCharacters": []string{".", "@"}},
			"hoverProvider":              true,
			"definitionProvider":         true,
			"referencesProvider":         true,
			"renameProvider":             object{"prepareProvider": true},
			"documentFormattingProvider": true,
		},
	}
}

func (s *server) open(uri, text string) error {
	path := pathOf(uri)
	s.documents[path] = &document{uri: uri, file: diag.NewFile(path, text)}
	return s.refresh(path)
}

// refresh compiles the open documents again and publishes what is wrong with them and
// with the files that they import. The changed one is published even if it stays clean.
func (s *server) refresh(changed string) error {
	found := map[string]diag.List{}
	for path := range s.marked {
		found[path] = nil
	}
	if changed != "" {
		found[changed] = nil
	}
	texts := s.texts()
	for path, doc := range s.documents {
		doc.program = s.compileAround(path, texts)
		for _, d := range doc.program.diagnostics {
			// An open file is judged as a part of its own program alone.
			if in := fileOf(d, path); in == path || s.documents[in] == nil {
				found[in] = append(found[in], d)
			}
		}
	}
	clear(s.marked)
	for _, path := range slices.Sorted(maps.Keys(found)) {
		if err := s.publish(path, found[path]); err != nil {
			return err
		}
	}
	return nil
}

func fileOf(d *diag.Diagnostic, otherwise string) string {
	if d.Span.File == nil {
		return otherwise
	}
	return d.Span.File.Name
}

func (s *server) publish(path string, list diag.List) error {
	const errorSeverity, warningSeverity = 1, 2
	shown, seen := []diagnostic{}, map[diagnostic]bool{}
	for _, d := range list.Sorted() {
		next := diagnostic{rangeOf(d.Span), errorSeverity, d.Code.ID, "cepc", d.Message}
		if d.Code.IsWarning() {
			next.Severity = warningSeverity
		}
		if d.Help != "" {
			next.Message += "\nhelp: " + d.Help
		}
		if !seen[next] { // two open documents may import the same file
			shown, seen[next], s.marked[path] = append(shown, next), true, true
		}
	}
	body, err := json.Marshal(object{"uri": s.uriOf(path), "diagnostics": shown})
	if err != nil {
		return err
	}
	return writeFrame(s.out, message{Method: "textDocument/publishDiagnostics", Params: body})
}

// uriOf prefers the editor's own spelling.
func (s *server) uriOf(path string) string {
	if doc := s.documents[path]; doc != nil {
		return doc.uri
	}
	return fileURI(path)
}

func (s *server) format(doc *document, _ params) (any, error) {
	// A text that does not parse is left alone; its diagnostics already say why.
	edits := []textEdit{}
	if text, err := format.Source(doc.file); err == nil && text != doc.file.Text {
		edits = append(edits, textEdit{rangeOf(doc.file.Span(0, len(doc.file.Text))), text})
	}
	return edits, nil
}
