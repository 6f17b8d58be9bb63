package main

import (
	"context"
	"fmt"

	"beacon/gateway/api"
)

const charterBytes = 256 << 10

type webFlags struct {
	Charter string `env:"BEACON_CHARTER" placeholder:"FILE" help:"Serve this text or Markdown at /charter, as the terms that acquiring accepts."`
}

func (f *webFlags) pageConfig(ctx context.Context) (api.PageConfig, error) {
	if f.Charter == "" {
		return api.PageConfig{}, nil
	}
	text, err := readText(ctx, f.Charter, charterBytes)
	if err == nil && text == "" {
		err = fmt.Errorf("%s is empty", f.Charter)
	}
	if err != nil {
		return api.PageConfig{}, fmt.Errorf("--charter: %w", err)
	}
	return api.PageConfig{Charter: text + "\n"}, nil
}
