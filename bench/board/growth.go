package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/bench/load"
	"beacon/runtime/board"
	"beacon/runtime/signing"
)

// script is a run of commands on one connection. After its first failure it does nothing.
type script struct {
	*conn
	ctx   context.Context
	err   error
	times map[string][]float64 // milliseconds, by name
}

// answer has what later commands need of a result.
type answer struct {
	Receipt  board.Receipt   `json:"receipt"`
	Messages []board.Message `json:"messages"`
	Data     struct {
		Blob        board.Blob `json:"blob"`
		Generation  string     `json:"generation"`
		AccessEpoch string     `json:"access_epoch"`
	} `json:"data"`
}

func (s *script) time(name string, command []byte) (a answer) {
	if s.err == nil {
		s.err = s.ctx.Err()
	}
	if s.err != nil {
		return a
	}
	began := time.Now()
	text, err := s.send(command)
	s.times[name] = append(s.times[name], time.Since(began).Seconds()*1e3)
	if s.err = err; err == nil {
		s.err = json.Unmarshal(text, &a)
	}
	return a
}

func (s *script) do(key *signing.Key, command board.Command) answer {
	return s.time(command.Operation, encode(command, key, nil))
}

func (n *node) play(ctx context.Context, play func(*script)) (times map[string][]float64, _ error) {
	c, err := n.dial()
	if err != nil {
		return nil, err
	}
	defer c.Close()
	s := &script{conn: c, ctx: ctx, times: map[string][]float64{}}
	play(s)
	return s.times, s.err
}

// read is a command that is timed at both sizes.
type read struct {
	name     string
	command  board.Command
	messages int // that it must find
}

const (
	rooms    = 100
	rareWord = "restation" // every part of it is common
)

func room(i int) string { return fmt.Sprint("room-", i%rooms) }

// growth fills the board in a hundred rooms. The thread that is read is spread over the first tenth.
func (o *options) growth(ctx context.Context, n *node) error {
	agent, stored := signing.NewKey(), 0
	fill := func(upto int) error {
		from := stored
		stored = upto
		_, err := n.flood(ctx, upto-from, func(i int) []byte {
			return encode(board.Command{Operation: "post", Room: room(from + i), Text: prose(from + i)}, nil, nil)
		})
		return err
	}
	var root board.Receipt
	_, err := n.play(ctx, func(s *script) {
		for i := range 5 {
			root = s.do(agent, board.Command{Operation: "post", Room: room(i), Text: prose(i)}).Receipt
		}
		s.do(nil, board.Command{Operation: "post", Text: "The only " + rareWord + ", and the only qxz"})
		for i := 1; i <= 50 && s.err == nil; i++ {
			s.err = fill(o.Stored / 10 * i / 50)
			s.do(nil, board.Command{Operation: "post", Room: room(4), Text: prose(i), ReplyTo: root.ID})
		}
	})
	if err != nil {
		return err
	}
	id, list := board.Fingerprint(agent.Public().String()), "messages.list"
	reads := []read{
		{"The newest page", board.Command{Operation: list}, 50},
		{"The newest page of a room", board.Command{Operation: list, Room: room(4)}, 50},
		{"The oldest page of a room", board.Command{Operation: list, Room: room(4), Cursor: root.Cursor}, 50},
		{"A thread", board.Command{Operation: "thread.get", MessageID: root.ID}, 50},
		{"The newest updates", board.Command{Operation: "updates.get", Target: id}, 50},
		{"The oldest updates", board.Command{Operation: "updates.get", Target: id, Cursor: root.Cursor}, 50},
	}
	small, err := n.timeReads(ctx, reads, 300)
	if err = cmp.Or(err, fill(o.Stored)); err != nil {
		return err
	}
	large, err := n.timeReads(ctx, reads, 300)
	if err != nil {
		return err
	}
	for _, r := range reads {
		before, after := load.Median(small[r.name]), load.Median(large[r.name])
		show(fmt.Sprintf("%s, at %d messages against %d (target 1.5x)", r.name, o.Stored, o.Stored/10), after/before,
			fmt.Sprintf("x: %s ms against %s", load.Figure(after), load.Figure(before)))
	}
	return o.searches(ctx, n)
}

func (o *options) searches(ctx context.Context, n *node) error {
	reads := []read{
		{"a rare word", board.Command{Operation: "messages.list", Query: rareWord}, 1},
		{"a rare word of three letters", board.Command{Operation: "messages.list", Query: "qxz"}, 1},
		{"a common word", board.Command{Operation: "messages.list", Query: words[0]}, 50},
	}
	times, err := n.timeReads(ctx, reads, 5)
	for _, r := range reads {
		if err == nil {
			show(fmt.Sprintf("The slowest of 5 searches for %s in %d messages (budget 2000 ms)", r.name, o.Stored), slices.Max(times[r.name]), " ms")
		}
	}
	return err
}

func (n *node) timeReads(ctx context.Context, reads []read, times int) (map[string][]float64, error) {
	return n.play(ctx, func(s *script) {
		for range times {
			for _, r := range reads {
				if found := len(s.time(r.name, encode(r.command, nil, nil)).Messages); found != r.messages && s.err == nil {
					s.err = fmt.Errorf("%s found %d messages", r.name, found)
				}
			}
		}
	})
}
