package node

import (
	"context"
	"encoding/json"
	"io"

	"cep/runtime/internal/cluster/client"
	"cep/runtime/internal/console"
)

// Status writes how an application's nodes are, as text or as JSON.
// If the target has no name, the application is that of the program named, or else the only one in the namespace.
func Status(ctx context.Context, program string, t Target, asJSON bool, out io.Writer) error {
	_, err := Check(ctx, program, t, asJSON, out)
	return err
}

// Check is [Status], and also reports whether the application has no problem. To have no node is one.
func Check(ctx context.Context, program string, t Target, asJSON bool, out io.Writer) (healthy bool, err error) {
	status, err := client.Status(ctx, program, t.internal())
	if err != nil {
		return false, exported(err)
	}
	healthy = len(status.Problems) == 0
	if !asJSON {
		return healthy, console.WriteText(out, status)
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return healthy, encoder.Encode(status)
}
