package codec

import (
	"bytes"
	"encoding/json"
	"time"
	"unicode/utf8"
)

// A Rejection is a row or a message that was not used, as `cep tail --rejected` prints it and --rejected keeps it.
type Rejection struct {
	Rejected  time.Time `json:"rejected"`
	Reason    string    `json:"reason"`
	Cause     string    `json:"cause"`
	Topic     string    `json:"topic,omitempty"`
	Partition *int      `json:"partition,omitempty"`
	Message   string    `json:"message,omitempty"`
	File      string    `json:"file,omitempty"`
	Line      uint64    `json:"line,omitempty"`
	Key       string    `json:"key,omitempty"`
	Original  string    `json:"original,omitempty"`
	Payload   []byte    `json:"-"`
}

// AppendLine appends a line of JSON. The payload is text if it can be, and else base64.
func (r Rejection) AppendLine(dst []byte) []byte {
	line := struct {
		Rejection
		Text   string `json:"payload,omitempty"`
		Binary []byte `json:"payload_base64,omitempty"`
	}{Rejection: r}
	if utf8.Valid(r.Payload) {
		line.Text = string(r.Payload)
	} else {
		line.Binary = r.Payload
	}
	out := bytes.NewBuffer(dst)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(line) // Every value of the type can be encoded.
	return out.Bytes()
}
