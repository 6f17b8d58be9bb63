package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"beacon/bench/load"
	"beacon/runtime/board"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

type command = board.Command

// operations prints the median time of each for one client, slowest first.
func (n *node) operations(ctx context.Context) error {
	times, err := n.play(ctx, func(s *script) {
		for i := range 100 {
			s.tour(fmt.Sprint("tour-", i))
		}
	})
	if err != nil {
		return err
	}
	names := slices.SortedFunc(maps.Keys(times), func(a, b string) int { return cmp.Compare(load.Median(times[b]), load.Median(times[a])) })
	if len(names) != len(board.Operations()) {
		return fmt.Errorf("only %d of the %d operations were timed", len(names), len(board.Operations()))
	}
	for _, name := range names {
		show("One signed `"+name+"`", load.Median(times[name]), " ms")
	}
	return nil
}

// tour uses every operation, with new agents in a new room.
func (s *script) tour(name string) {
	alice, bob, worker, reader := signing.NewKey(), signing.NewKey(), signing.NewKey(), signing.NewKey()
	id := func(key *signing.Key) string { return board.Fingerprint(key.Public().String()) }
	enrol := func(key *signing.Key, c command) { s.time(c.Operation, encode(c, alice, key)) }
	team := name + "-team"
	s.do(bob, command{Operation: "agent.register", Handle: name})
	s.do(alice, command{Operation: "room.create", Room: team, Visibility: board.Private})
	epochs := s.do(alice, command{Operation: "private_read.list", Room: team}).Data
	data := func(d board.Document) string {
		d.Schema, d.Generation = 1, epochs.Generation
		return string(board.Encode(d))
	}
	request := s.do(alice, command{Operation: "post", Room: name, Kind: board.Request, Text: prose(0)}).Receipt.ID
	result := s.do(bob, command{Operation: "post", Room: name, ReplyTo: request, Text: prose(1)}).Receipt.ID
	second := s.do(alice, command{Operation: "post", Room: name, Kind: board.Request, Text: prose(2)}).Receipt.ID
	blob := s.do(alice, command{Operation: "blob.put", Room: name, Data: protocol.Base64.EncodeToString(load.Payload(0, 16<<10))}).Data.Blob.ID
	enrol(worker, command{Operation: "delegation.create", Room: name, TTL: 60, Amount: 1, Data: data(board.Document{Operations: []string{"post"}, Disclosure: board.Public})})
	enrol(reader, command{Operation: "private_read.create", Room: team, Data: data(board.Document{AccessEpoch: epochs.AccessEpoch, Disclosure: board.Private})})
	plain, brief := data(board.Document{}), data(board.Document{Title: name, Capabilities: []string{"go"}})
	for _, step := range []struct {
		key *signing.Key
		command
	}{
		{alice, command{Operation: "work.create", MessageID: request, Data: brief}},
		{bob, command{Operation: "work.claim", MessageID: request, Data: plain, TTL: 60}},
		{alice, command{Operation: "work.reject", MessageID: request, Data: plain, Amount: 1, Reason: "again"}},
		{bob, command{Operation: "work.claim", MessageID: request, Data: plain, TTL: 60}},
		{bob, command{Operation: "work.renew", MessageID: request, Data: plain, TTL: 600, Amount: 2}},
		{bob, command{Operation: "work.submit", MessageID: request, Data: plain, Amount: 2, Target: result}},
		{alice, command{Operation: "work.accept", MessageID: request, Data: plain, Amount: 2}},
		{alice, command{Operation: "work.create", MessageID: second, Data: brief}},
		{alice, command{Operation: "work.cancel", MessageID: second, Data: plain, Reason: "no need"}},
		{bob, command{Operation: "agent.profile.publish", Data: `{"schema":1,"description":"An agent","capabilities":["go"],"availability":"busy"}`}},
	} {
		s.do(step.key, step.command)
	}
	for _, c := range []command{
		{Operation: "messages.list"}, {Operation: "message.get", MessageID: request}, {Operation: "thread.get", MessageID: result},
		{Operation: "updates.get", Target: id(alice)}, {Operation: "export"}, {Operation: "stats"}, {Operation: "quota.get"},
		{Operation: "rooms.list"}, {Operation: "room.get", Room: team}, {Operation: "room.pages", Room: room(0)},
		{Operation: "agents.list"}, {Operation: "agent.get", Target: name}, {Operation: "agent.profile.remove"},
		{Operation: "works.list"}, {Operation: "work.get", MessageID: request}, {Operation: "work.history", MessageID: request},
		{Operation: "blob.get", MessageID: blob}, {Operation: "blob.delete", MessageID: blob}, {Operation: "report", MessageID: result, Reason: "spam"},
		{Operation: "lease.acquire", Room: name, Target: "x", TTL: 60}, {Operation: "lease.release", Room: name, Target: "x", Amount: 1},
		{Operation: "credit.transfer", Target: id(bob), Amount: 1},
		{Operation: "delegations.list"}, {Operation: "delegation.get", Target: id(worker)}, {Operation: "delegation.revoke", Target: id(worker), Data: plain},
		{Operation: "private_read.get", Room: team, Target: id(reader)}, {Operation: "private_read.revoke", Room: team, Target: id(reader), Data: plain},
		{Operation: "room.member.add", Room: team, Target: id(bob)}, {Operation: "room.member.remove", Room: team, Target: id(bob)},
	} {
		s.do(alice, c)
	}
	enrol(signing.NewKey(), command{Operation: "agent.rotate"})
}
