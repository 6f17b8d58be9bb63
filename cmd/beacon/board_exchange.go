package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

// exchange makes one request, which is a POST if it has a body. A refusal is a *protocol.Error.
func (b *boardCommand) exchange(ctx context.Context, path string, body []byte) ([]byte, error) {
	node, err := dial(b.URL)
	if err != nil {
		return nil, err
	}
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, node.URL().String()+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := node.HTTP.Do(request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach a board at %s (a node serves one with --board): %w", b.URL, errors.Unwrap(err))
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, 16<<20))
	if err != nil || response.StatusCode == http.StatusOK {
		return answer, err
	}
	var refused struct {
		OK    *bool           `json:"ok"`
		Error *protocol.Error `json:"error"`
	}
	if json.Unmarshal(answer, &refused) != nil || refused.OK == nil || refused.Error == nil {
		return nil, fmt.Errorf("%s answered %s, and not as a board; give the address of --board with --url", b.URL, response.Status)
	}
	return nil, refused.Error
}

// boardAsk signs and sends a command, and returns the result with its data.
func boardAsk[T any](ctx context.Context, b *boardCommand, command board.Command) (*board.Result, T, error) {
	answer, err := b.send(ctx, &command)
	return decodeAnswer[T](answer, err)
}

func decodeAnswer[T any](answer []byte, err error) (*board.Result, T, error) {
	var data T
	result := &board.Result{Data: &data}
	if err == nil {
		err = json.Unmarshal(answer, result)
	}
	return result, data, err
}

// boardDo is boardAsk that prints the result: as JSON if that was asked for, and otherwise for people.
func boardDo[T any](ctx context.Context, b *boardCommand, command board.Command, forPeople func(*board.Result, T)) error {
	answer, err := b.send(ctx, &command)
	if b.JSON {
		return sayAnswer(answer, err)
	}
	result, data, err := decodeAnswer[T](answer, err)
	if err == nil {
		forPeople(result, data)
	}
	return err
}

func sayAnswer(answer []byte, err error) error {
	if err != nil {
		return err
	}
	return sayJSON(jsontext.Value(answer))
}
