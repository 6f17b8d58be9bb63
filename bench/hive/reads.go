package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/gorilla/websocket"

	"beacon/bench/host"
	"beacon/bench/load"
	"beacon/runtime/nostr"
)

// archive is a relay with stored events.
type archive struct {
	*relay
	key     *nostr.Key
	socket  *load.Socket
	events  int
	authors int
	first   int64 // the oldest one's date
}

func (a *archive) anyAuthor() string { return digits("author", rand.IntN(a.authors)) }

// Each read is a filter, an array of them or a route, drawn afresh for every request so that none is served from one warm spot.
var reads = []struct {
	name string
	draw func(*archive) string
}{
	{"A channel's newest 50", func(*archive) string { return `{"kinds":[9],"#h":["hive-lounge"],"limit":50}` }},
	{"An author's newest 50 in a channel", func(a *archive) string {
		return `{"kinds":[9],"#h":["hive-lounge"],"authors":["` + digits("author", 1+rand.IntN(a.authors-1)) + `"],"limit":50}`
	}},
	{"The newest 50 that mention a key", func(a *archive) string { return `{"#p":["` + a.anyAuthor() + `"],"limit":50}` }},
	{"The newest 50 of a rare kind", func(*archive) string { return `{"kinds":[7],"limit":50}` }},
	{"50 from any time in a channel", func(a *archive) string {
		return fmt.Sprintf(`{"kinds":[9],"#h":["hive-lounge"],"until":%d,"limit":50}`, a.first+rand.Int64N(int64(a.events/perSecond)))
	}},
	{"Any one id", func(a *archive) string { return `{"ids":["` + digits("event", rand.IntN(a.events)) + `"]}` }},
	{"A busy author who is not in a busy channel", func(*archive) string { return `{"#h":["hive-lounge"],"authors":["` + digits("author", 0) + `"]}` }},
	{"POST /query for a channel's newest 500", func(*archive) string { return `[{"kinds":[9],"#h":["hive-lounge"]}]` }},
	{"GET a feed's newest 20", func(a *archive) string { return "/hive/feed/" + a.anyAuthor() + "?limit=20" }},
	{"GET the bus's first 50", func(*archive) string { return "/hive/bus?limit=50" }},
}

func (o *options) archive(ctx context.Context, server *host.Server, events int) (a *archive, err error) {
	a = &archive{key: nostr.NewKey(), events: events, authors: o.authors()}
	if _, err = o.start(ctx, server); err == nil {
		err = server.Stop()
	}
	if err == nil {
		a.first, err = fill(ctx, server.Data(), events, a.authors)
	}
	if err == nil {
		a.relay, err = o.start(ctx, server)
	}
	if err == nil {
		a.socket, err = a.connect(ctx, a.key)
	}
	return a, err
}

func (o *options) reads(ctx context.Context) error {
	var archives [2]*archive
	for i, events := range []int{o.Stored / 10, o.Stored} {
		server, err := host.NewServer()
		if err != nil {
			return err
		}
		defer server.Close()
		if archives[i], err = o.archive(ctx, server, events); err != nil {
			return err
		}
	}
	fmt.Printf("\n| Median time of a read | At %d events | At %d | Ratio | Events in a reply |\n| --- | --: | --: | --: | --: |\n", o.Stored/10, o.Stored)
	for _, read := range reads {
		var times, sizes [2][]float64
		for range 300 * o.Rounds {
			for i, a := range archives {
				request := a.prepare(ctx, read.draw(a))
				start := time.Now()
				events, err := request()
				if err != nil {
					return err
				}
				times[i], sizes[i] = append(times[i], float64(time.Since(start).Microseconds())), append(sizes[i], float64(events))
			}
		}
		small, large := load.Median(times[0]), load.Median(times[1])
		fmt.Printf("| %s | %.0f µs | %.0f µs | %.2fx | %.0f, %.0f |\n", read.name, small, large, large/small, load.Median(sizes[0]), load.Median(sizes[1]))
	}
	return nil
}

// prepare returns the function that makes a read, and counts the events in its reply.
func (a *archive) prepare(ctx context.Context, read string) func() (int, error) {
	var request *http.Request
	switch read[0] {
	case '{':
		return func() (int, error) { return a.subscribe(read) }
	case '[':
		request = a.request(ctx, a.key, http.MethodPost, "/query", []byte(read))
	default:
		request = a.request(ctx, a.key, http.MethodGet, read, nil)
	}
	return func() (int, error) {
		text, err := fetch(request)
		return bytes.Count(text, []byte(`"created_at"`)), err
	}
}

func (a *archive) subscribe(filter string) (events int, err error) {
	for err = a.socket.Send(websocket.TextMessage, []byte(`["REQ","q",`+filter+`]`)); err == nil; events++ {
		var text []byte
		if text, err = a.socket.Next(); bytes.HasPrefix(text, []byte(`["EOSE"`)) {
			return events, nil
		} else if !bytes.HasPrefix(text, []byte(`["EVENT"`)) {
			err = errors.Join(err, fmt.Errorf("the relay said %s", text))
		}
	}
	return 0, err
}
