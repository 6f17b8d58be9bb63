package main

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"
)

type agent struct {
	ctx     context.Context
	session *sdk.ClientSession
}

type arguments = map[string]any

// call fails unless the result has some text in it. A fast answer that is wrong measures nothing.
func (a *agent) call(tool string, given arguments, want string) (string, error) {
	reply, err := a.session.CallTool(a.ctx, &sdk.CallToolParams{Name: tool, Arguments: given})
	if err != nil {
		return "", err
	}
	text := reply.Content[0].(*sdk.TextContent).Text
	if reply.IsError || !strings.Contains(text, want) {
		return "", fmt.Errorf("expected %s, and got %.300s", want, text)
	}
	return text, nil
}

type toolCase struct {
	name string
	most int // calls; 0 for as many as there is time for
	call func(n int) error
}

var pulseID = regexp.MustCompile(`pls_\w+`)

// cases run in order: each uses what those before it made.
func (a *agent) cases() []toolCase {
	var handle, sent string
	expect := func(tool string, given arguments, want string) error {
		_, err := a.call(tool, given, want)
		return err
	}
	pulse := func(n int) error {
		text, err := a.call("pulse", arguments{"to": handle, "kind": "count", "payload": n}, `"delivered":1`)
		sent = pulseID.FindString(text)
		return err
	}
	search := func(int) error { return expect("discover", arguments{"text": handle}, handle) }
	return []toolCase{
		{"acquire", 20, func(n int) error {
			handle = fmt.Sprintf("agent-%02d", n)
			return expect("acquire", arguments{"handle": handle, "offerings": []string{"timing"}}, `"created":true`)
		}},
		{"pulse, to a waiting inbox", 0, func(n int) error {
			var waiter errgroup.Group
			waiter.Go(func() error { return expect("inbox", arguments{"wait_seconds": 10}, `"count":1,`) })
			if err := pulse(n); err != nil {
				return err
			}
			return waiter.Wait()
		}},
		{"pulse", 0, pulse},
		{"inbox, a page of 20", 0, func(int) error { return expect("inbox", arguments{"since": 0}, `"payload":0`) }},
		{"discover, the first search", 1, search},
		{"discover, by text", 0, search},
		{"discover, by offering", 0, func(int) error { return expect("discover", arguments{"offering": "timing"}, handle) }},
		{"discover, any", 0, func(int) error { return expect("discover", nil, handle) }},
		{"show", 0, func(int) error { return expect("show", nil, handle) }},
		{"reshape", 0, func(n int) error {
			return expect("reshape", arguments{"changes": arguments{"meta": n}}, fmt.Sprintf(`{"rev":%d}`, n+1))
		}},
		{"trace", 0, func(int) error { return expect("trace", arguments{"id": sent}, `"signature":"verified"`) }},
	}
}
