package remote

import (
	"context"
	"fmt"
	"net/http"

	"cep/compiler"
	"cep/compiler/network"
)

// ProgramFile returns the program that the server runs, as a .cepx file.
func (c *Client) ProgramFile(ctx context.Context) ([]byte, error) {
	return c.Read(ctx, Request{Method: http.MethodGet, Path: "/v1/program", Long: true})
}

// Program returns the program that the server runs.
func (c *Client) Program(ctx context.Context) (*network.Network, error) {
	file, err := c.ProgramFile(ctx)
	if _, isForbidden := answered(err, http.StatusForbidden); isForbidden {
		return nil, fmt.Errorf("the server does not show its program: %w; with the token that only posts, give `cep send` the program too", err)
	} else if err != nil {
		return nil, err
	}
	net, err := compiler.Load(file)
	if err != nil {
		return nil, fmt.Errorf("the program of %s: %w", c, err)
	}
	return net, nil
}
