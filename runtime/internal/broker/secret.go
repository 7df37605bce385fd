// Package broker holds one type, which the released package node aliases and which must therefore keep this
// import path. All that speaks to Pulsar is in cluster/broker.
package broker

import "fmt"

// A Secret is text that does not show when it is printed, logged or marshalled.
type Secret string

const hidden = "[hidden]"

// Format hides the secret from every verb of package fmt.
func (Secret) Format(f fmt.State, _ rune) { _, _ = f.Write([]byte(hidden)) }

// MarshalText hides the secret from encoders and from package slog.
func (Secret) MarshalText() ([]byte, error) { return []byte(hidden), nil }
