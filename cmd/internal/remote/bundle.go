package remote

import (
	"cep/compiler/network"
	"cep/internal/codec"
	"cep/runtime/replay"
)

// A bundle gathers the rows of one post, by channel.
type bundle struct {
	net      *network.Network
	rows     []codec.Rows
	payloads [][][]byte
	bytes    int
}

func newBundle(net *network.Network) *bundle {
	return &bundle{net: net, rows: make([]codec.Rows, len(net.Channels)), payloads: make([][][]byte, len(net.Channels))}
}

// add gives a `$clock` row to every channel, since it moves only the one that it is in.
func (b *bundle) add(row replay.Row) {
	for i, channel := range b.net.Channels {
		if row.Clock && channel.From != "" || !row.Clock && i == row.Channel {
			b.payloads[i] = append(b.payloads[i], row.Payload)
			b.bytes -= len(b.rows[i])
			b.rows[i] = b.rows[i].WithMessage(int64(len(b.payloads[i])), codec.Message{Payload: row.Payload, Properties: row.Properties})
			b.bytes += len(b.rows[i])
		}
	}
}

func (b *bundle) encode() []byte {
	var all []codec.Bundled
	for i, rows := range b.rows {
		if rows != nil {
			all = append(all, codec.Bundled{Channel: b.net.Channels[i].Name, Rows: rows})
		}
	}
	return codec.Bundle(all)
}

// payload returns that of a row, by its number in a reply.
func (b *bundle) payload(row int) []byte {
	for _, payloads := range b.payloads {
		if row >= 1 && row <= len(payloads) {
			return payloads[row-1]
		}
		row -= len(payloads)
	}
	return []byte("a row")
}
