// Package hive owns the Hive listener: a Nostr relay over WebSocket and HTTP, and the folds as JSON. It does the costly
// checks, which need no state, on the caller's goroutine, and answers every read from a view.
package hive

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"beacon/actors/core"
	community "beacon/actors/hive"
	"beacon/gateway/auditor"
	"beacon/gateway/edge"
	"beacon/persistence/hivestore"
	"beacon/runtime/hive"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

// Config is what the operator chose.
type Config struct {
	Open   bool     // to any key, and so only to this machine
	Pulses bool     // messages go to Beacon channels too
	URL    *url.URL // that clients use, or nil
}

// Relay is the listener's handler.
type Relay struct {
	*edge.Door
	config   Config
	mux      *http.ServeMux
	tail     tail
	verifier nostr.Verifier
	founded  atomic.Bool
}

// New returns the gateway to a community. Call it before the core starts.
func New(e *edge.Edge, config Config) *Relay {
	r := &Relay{Door: e.Open("hive"), config: config, mux: http.NewServeMux()}
	e.Follow(r.tail.follow)
	for _, route := range routes() {
		r.mux.Handle(route.pattern, r.handler(route))
	}
	return r
}

// ready returns when the store is fresh, and has the ready-made channels. Those wait for the first caller, because a
// node cannot write before its cluster has a leader.
func (r *Relay) ready(ctx context.Context) error {
	if r.founded.Load() {
		return r.Fresh()
	}
	err := r.Change(ctx, community.Change(community.Found{}), 0, core.Essential)
	if err == nil {
		r.founded.Store(true)
	}
	return err
}

// admits reports whether any of a caller's keys may read.
func (r *Relay) admits(view hivestore.View, keys ...string) bool {
	return r.config.Open || slices.ContainsFunc(keys, func(key string) bool { return hive.Roster.Has(view, key) })
}

// read answers a query for a caller that has proved some keys.
func read[T any](ctx context.Context, r *Relay, keys []string, query func(hivestore.View) (T, error)) (none T, _ error) {
	if err := r.ready(ctx); err != nil {
		return none, err
	}
	return hivestore.Read(r.Store, func(view hivestore.View) (T, error) {
		if !r.admits(view, keys...) {
			return none, hive.Stranger(keys[0])
		}
		return query(view)
	})
}

// screen makes the checks that need no actor, the cheap ones first. It returns the event, or what it could read of it.
func (r *Relay) screen(text []byte, keys []string) (community.Submission, error) {
	e, err := nostr.ParseEvent(text)
	s := community.Submission{Event: e}
	switch {
	case len(keys) == 0:
		return s, errUnproved
	case err != nil:
		return s, err
	case !slices.Contains(keys, e.Pubkey):
		return s, nostr.Restricted.Errorf("the event's author is not a key that you have proved")
	}
	if err := r.verifier.Verify(e); err != nil {
		return s, err
	}
	s.Message, err = hive.Admit(e, r.Limits, time.Now())
	return s, err
}

// publish returns when the events' verdicts are on disk.
func (r *Relay) publish(ctx context.Context, events []community.Submission, bytes int) ([]community.Verdict, error) {
	if !r.founded.Load() {
		if err := r.ready(ctx); err != nil {
			return nil, err
		}
	}
	step := &community.Publish{Open: r.config.Open, Pulses: r.config.Pulses, Events: events}
	err := r.Change(ctx, community.Change(step), bytes, core.Ordinary)
	return step.Verdicts, err
}

// parseFilters reads a query's filters.
func parseFilters[T ~[]byte](texts []T, limits *protocol.Limits) (filters []*nostr.Filter, _ error) {
	if len(texts) == 0 {
		return nil, nostr.Invalid.Errorf("a query needs at least one filter")
	}
	if err := limits.Check(protocol.HiveFilters, "the query", len(texts)); err != nil {
		return nil, err
	}
	values := 0
	for _, text := range texts {
		f, err := nostr.ParseFilter(text)
		if err != nil {
			return nil, err
		}
		for i, h := range f.Tags["h"] {
			f.Tags["h"][i] = protocol.Fold(h)
		}
		slices.Sort(f.Tags["h"])
		filters, values = append(filters, f), values+f.Values()
	}
	return filters, limits.Check(protocol.HiveFilterValues, "the query", values)
}

// note audits a request by the first of a caller's keys, if it has any.
func (r *Relay) note(from edge.Address, keys []string, action string, err error) {
	request := auditor.Request{Address: from.Host, Action: action, AnonymousRead: len(keys) == 0}
	if len(keys) > 0 {
		request.Target = keys[0]
	}
	r.Note(request, err)
}

// reason is what a client is told of an error.
func reason(err error) string {
	text, _ := nostr.Explain(edge.Refusal(err))
	return text
}
