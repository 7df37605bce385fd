package lsp

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"strconv"

	"cep/lang/parser"
)

// maxMessageBytes admits the largest source file, with room for JSON's escapes.
const maxMessageBytes = 4 * parser.MaxFileBytes

// A message is a JSON-RPC request, notification or response.
type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *rpcError       `json:"error,omitempty"`
}

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

const (
	codeParseError     = -32700
	codeMethodNotFound = -32601
	codeInvalidParams  = -32602
	codeInternalError  = -32603
	codeRequestFailed  = -32803
)

func (e *rpcError) Error() string { return e.Message }

// refusef returns an error that the editor shows to its user.
func refusef(format string, args ...any) error {
	return &rpcError{codeRequestFailed, fmt.Sprintf(format, args...)}
}

// readFrame returns the body of the next message, or io.EOF if the editor has gone.
func readFrame(r *bufio.Reader) ([]byte, error) {
	header, err := textproto.NewReader(r).ReadMIMEHeader()
	if errors.Is(err, io.EOF) && len(header) == 0 {
		return nil, io.EOF
	}
	length, badLength := strconv.Atoi(header.Get("Content-Length"))
	if err != nil || badLength != nil || length < 0 {
		return nil, errors.New("the input is not the Language Server Protocol; this command is for an editor to start")
	}
	if length > maxMessageBytes {
		return nil, fmt.Errorf("the editor sent a message of more than %d MiB", maxMessageBytes>>20)
	}
	body := make([]byte, length)
	if _, err := io.ReadFull(r, body); err != nil {
		return nil, errors.New("the input ends in the middle of a message")
	}
	return body, nil
}

func writeFrame(w io.Writer, m message) error {
	m.Version = "2.0"
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "Content-Length: %d\r\n\r\n%s", len(body), body)
	return err
}
