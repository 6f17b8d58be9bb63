package client_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"beacon/gateway/client"
	"beacon/runtime/protocol"
)

// canned answers a request with its text, in the pieces that its reader gives.
type canned struct{ io.Reader }

func (c canned) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(c)}, nil
}

// read returns the events of one connection.
func read(t *testing.T, body io.Reader) (events []client.Event) {
	t.Helper()
	c, err := client.New("node.test")
	must(t, err)
	c.HTTP = &http.Client{Transport: canned{io.MultiReader(body, strings.NewReader("\n\nevent: end\ndata: {}\n\n"))}}
	end := errors.New("the end")
	err = c.Stream(t.Context(), protocol.Topic{}, nil, func(e *client.Event) error {
		if e.Name == "end" {
			return end
		}
		events = append(events, client.Event{Name: e.Name, Cursor: e.Cursor, Data: slices.Clone(e.Data), More: e.More})
		return nil
	})
	if !errors.Is(err, end) {
		t.Fatal(err)
	}
	return events
}

func TestAStreamIsReadInEverySpellingThatSSEAllows(t *testing.T) {
	const text = "\uFEFFevent:ready\nid:7\ndata:{}\n\n: a comment\nevent: empty\n\nevent: pulse\nid: 8\ndata: [1,\ndata: 2]\n\n"
	for _, end := range []string{"\n", "\r\n", "\r"} {
		spelled := strings.ReplaceAll(text, "\n", end)
		for _, body := range []io.Reader{strings.NewReader(spelled), iotest.OneByteReader(strings.NewReader(spelled))} {
			var got string
			for _, e := range read(t, body) {
				got += fmt.Sprintf("%s %d %s;", e.Name, e.Cursor, e.Data)
			}
			if got != "ready 7 {};pulse 8 [1,\n2];" {
				t.Errorf("with %q from a %T: %q", end, body, got)
			}
		}
	}
}

// A caller that is told of more does not flush, so what follows must be a whole event.
func TestMoreMeansAWholeEvent(t *testing.T) {
	const pulse = "event: pulse\ndata: {}\n\n"
	for after, want := range map[string]bool{pulse: true, "": false, ": a comment\n\n": false, "event: pulse\nda": false} {
		if got := read(t, strings.NewReader(pulse+after))[0].More; got != want {
			t.Errorf("before %q, More is %t", after, got)
		}
	}
}
