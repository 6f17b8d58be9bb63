package api

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"beacon/actors/beacon"
	"beacon/actors/round"
	"beacon/actors/wave"
	"beacon/persistence/catalog"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

func (s *Server) listBeacons(c *call) error {
	limit, err := c.limit(defaultPage)
	if err != nil {
		return err
	}
	return s.read(c, func(view *store.View) (any, error) {
		page, room := new(protocol.Beacons), pulselog.Bounds{Items: limit, Bytes: s.Limits.Max(protocol.PageBytes)}
		return page, catalog.ScanBeacons(view, c.Param("after"), func(b *protocol.Beacon) bool {
			if page.HasMore = !room.Take(catalog.Weigh(b)); !page.HasMore {
				page.Beacons = append(page.Beacons, *s.shown(c, b))
			}
			return !page.HasMore
		})
	})
}

func (s *Server) suspendBeacon(c *call) error { return s.setStatus(c, protocol.Halted) }
func (s *Server) restoreBeacon(c *call) error { return s.setStatus(c, protocol.Active) }

func (s *Server) setStatus(c *call, status string) error {
	var request protocol.Reasoned
	if err := c.Decode(&request); err != nil {
		return err
	}
	b, err := s.beacon(c.PathValue("ref"))
	if err := cmp.Or(err, s.checkReason(request.Reason)); err != nil {
		return err
	}
	if err := s.change(c, new(round.Change).Then(wave.Beacon(b.Handle), beacon.SetStatus{Status: status, Reason: request.Reason})); err != nil {
		return err
	}
	return s.showBeacon(c)
}

func (s *Server) removePulse(c *call) error {
	seq, ok := protocol.PulseSeq(c.PathValue("id"))
	if !ok {
		return protocol.NotFound.Errorf("there is no pulse %.64q", c.PathValue("id"))
	}
	removed, err := s.Upkeep.Remove(c.Context(), seq)
	if err != nil {
		return err
	}
	return c.Reply(http.StatusOK, protocol.Removed{ID: protocol.PulseID(seq), Relays: removed - 1})
}

// evictionsPerChange keeps the pruning of a large channel from holding pulses up.
const evictionsPerChange = 100

func (s *Server) pruneChannel(c *call) error {
	var request protocol.PruneRequest
	if err := c.Decode(&request); err != nil {
		return err
	}
	channel, err := protocol.ParseChannel("channel", c.PathValue("name"))
	if request.IdleSeconds < 0 || request.IdleSeconds > 100*365*86400 {
		err = protocol.Invalid("idle_seconds", "must be from 0 to a hundred years")
	}
	if err := cmp.Or(err, s.checkReason(request.Reason)); err != nil {
		return err
	}
	since := time.Now().Add(-time.Duration(request.IdleSeconds) * time.Second)
	pruned, err := store.Read(s.Store, func(view *store.View) (*protocol.Pruned, error) {
		return idleMembers(view, channel, uint64(max(0, since.UnixMicro())))
	})
	if err != nil {
		return err
	}
	if request.DryRun {
		return c.Reply(http.StatusOK, pruned)
	}
	for handles := range slices.Chunk(pruned.Removed, evictionsPerChange) {
		change := new(round.Change)
		for _, handle := range handles {
			change.Then(wave.Beacon(handle), beacon.Evict{Channel: channel, Reason: request.Reason})
		}
		if err := s.change(c, change); err != nil {
			return err
		}
	}
	return c.Reply(http.StatusOK, pruned)
}

// idleMembers finds those that joined before a seq, and have sent no public pulse or relay since.
func idleMembers(view *store.View, channel string, since uint64) (*protocol.Pruned, error) {
	gaps, err := pulselog.LoadGaps(view)
	if err == nil && gaps.Cut() > since {
		err = protocol.Invalid("idle_seconds", "reaches back past what retention has kept, where an active member would look idle")
	}
	if err != nil {
		return nil, err
	}
	pruned := &protocol.Pruned{Channel: channel}
	var failure error
	err = pulselog.ScanMembers(view, channel, pulselog.Open, func(member pulselog.Span) bool {
		active := member.Ordinal > since
		if !active {
			failure = pulselog.ScanRecords(view, protocol.Topic{Kind: protocol.Emissions, Name: member.Handle}, since, func(*pulselog.Record, pulselog.Delivery) bool {
				active = true
				return false
			})
		}
		if active {
			pruned.Members++
		} else {
			pruned.Removed = append(pruned.Removed, member.Handle)
		}
		return failure == nil
	})
	return pruned, cmp.Or(err, failure)
}
