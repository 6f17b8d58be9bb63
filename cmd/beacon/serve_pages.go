package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"beacon/gateway/api"
)

const charterBytes = 256 << 10

type webFlags struct {
	Charter string `env:"BEACON_CHARTER" placeholder:"FILE" help:"Serve this text or Markdown at /charter, as the terms that acquiring accepts."`
}

func (f *webFlags) pageConfig() (api.PageConfig, error) {
	if f.Charter == "" {
		return api.PageConfig{}, nil
	}
	file, err := os.Open(f.Charter)
	if err != nil {
		return api.PageConfig{}, fmt.Errorf("--charter: %w", err)
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), charterBytes+1))
	text := strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(raw)))
	switch {
	case err != nil:
		err = fmt.Errorf("--charter: %w", err)
	case len(raw) > charterBytes:
		err = fmt.Errorf("--charter: %s is longer than %d KiB", f.Charter, charterBytes>>10)
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		err = fmt.Errorf("--charter: %s is not text in UTF-8", f.Charter)
	case text == "":
		err = fmt.Errorf("--charter: %s is empty", f.Charter)
	}
	return api.PageConfig{Charter: text + "\n"}, err
}
