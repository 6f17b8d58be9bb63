package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"beacon/runtime/protocol"
)

// maxInput is more than a node takes in one request.
const maxInput = 16 << 20

// readInput reads a file, or standard input for -, of at most so many bytes.
func readInput(ctx context.Context, name string, most int64) (content []byte, err error) {
	input := os.Stdin
	if name == "-" {
		name = "standard input"
	} else if input, err = os.Open(name); err != nil {
		return nil, err
	}
	defer input.Close()
	if content, err = io.ReadAll(interruptible(ctx, io.LimitReader(input, most+1))); int64(len(content)) > most {
		return nil, fmt.Errorf("%s is longer than its limit of %s", name, humanize.IBytes(uint64(most)))
	}
	return content, err
}

// readText is readInput for a document, in UTF-8 or with a byte-order mark, and with any system's line endings.
func readText(ctx context.Context, name string, most int64) (string, error) {
	raw, err := readInput(ctx, name, most)
	if err != nil {
		return "", err
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(raw))
	if err != nil || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%s is not text in UTF-8; save it as that", name)
	}
	return strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)), nil
}

// argumentOrInput returns an argument, or standard input if that is -.
func argumentOrInput(ctx context.Context, argument string) ([]byte, error) {
	if argument != "-" {
		return []byte(argument), nil
	}
	content, err := readInput(ctx, argument, maxInput)
	return protocol.TrimBOM(content), err
}

// parseFile names the file in the error of its parser.
func parseFile[T any](file string, parse func([]byte) (T, error)) (parsed T, _ error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return parsed, err
	}
	if parsed, err = parse(text); err != nil {
		return parsed, fmt.Errorf("cannot use %s: %w", file, err)
	}
	return parsed, nil
}

// interruptible returns a reader that ends with ctx, even while input is waiting for a person to type.
func interruptible(ctx context.Context, input io.Reader) io.Reader {
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(errors.New("interrupted")) })
	go func() {
		_, err := io.Copy(w, input)
		w.CloseWithError(err)
	}()
	return r
}
