package api

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/gateway/web/pages"
	"beacon/persistence/catalog"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// Each page here gathers what the JSON routes' own queries find, and always as a stranger would find it: a private
// pulse or an unlisted lineage is on no page, even for its owner.

// How much of each list a page shows.
const (
	shownPulses    = 12
	homeBeacons    = 8
	homeChannels   = 24
	shownBeacons   = 24
	shownChannels  = 200
	shownPhases    = 256
	shownFamily    = 200
	shownRevisions = 20
	// checkedRevisions is the longest lineage that is verified without being asked for, since the cost grows with it.
	checkedRevisions = 1000
)

const directoryPatience = 100 * time.Millisecond

func (s *Server) about(c *call) protocol.Discovery {
	return protocol.Discovery{
		Domain: string(s.domain()), BaseURL: s.baseURL(c), ServerKey: s.Notary.ServerKey(), Profile: s.config.Profile, InviteRequired: s.config.Invite != "",
	}
}

// newest returns the last few pulses of a topic.
func (s *Server) newest(topic protocol.Topic) ([]protocol.Pulse, error) {
	encoded, err := store.Read(s.Store, func(view *store.View) ([]byte, error) {
		return appendPage(nil, view, topic, nil, pulselog.Bounds{Items: shownPulses, Bytes: s.Limits.Max(protocol.PageBytes)})
	})
	var page protocol.Page
	if err == nil {
		err = json.Unmarshal(encoded, &page)
	}
	return page.Pulses, err
}

// refreshing reports whether a page's script is asking for the parts that change.
func (c *call) refreshing() bool { return c.Params().Has("live") }

// countBeacons returns nil while the directory is being built. The first query after a start does that, at a cost that
// grows with the beacons, and the home page does not wait for it.
func (s *Server) countBeacons(c *call) (*int, error) {
	ctx, cancel := context.WithTimeout(c.Context(), directoryPatience)
	defer cancel()
	count, err := s.directory.Count(ctx)
	if err != nil && ctx.Err() != nil {
		return nil, nil
	}
	return &count, err
}

func (s *Server) homePage(c *call) error {
	home := pages.Home{Discovery: s.about(c), SignedIn: c.caller != nil && c.caller.scope == cookieScope}
	if !s.mayRead(c) {
		home.SignIn = &pages.SignIn{}
		return c.show(home)
	}
	delete(c.Params(), "cursor") // it has several lists, and each leads to a page of its own
	pulses, noPulses := s.newest(protocol.Topic{Kind: protocol.Firehose})
	beacons, noCount := s.countBeacons(c)
	home.Live = pages.Live{Pulses: pulses, Traffic: s.pages.traffic.Read(now()), Beacons: beacons}
	if err := cmp.Or(noPulses, noCount); err != nil || c.refreshing() {
		return c.show(home.Live, err)
	}
	var badSearch, noBeacons, noChannels error
	home.Search, badSearch = c.search()
	if beacons != nil {
		home.Found, noBeacons = s.findBeacons(c, home.Search, homeBeacons)
	}
	home.Channels, noChannels = s.findChannels(c, "", homeChannels)
	return c.show(home, badSearch, noBeacons, noChannels)
}

func (s *Server) beaconsPage(c *call) error {
	search, badSearch := c.search()
	found, err := s.findBeacons(c, search, shownBeacons)
	if err := cmp.Or(badSearch, err); err != nil {
		return err
	}
	return c.show(pages.Beacons{Search: search, Found: found, Next: c.next(found.Paging)})
}

func (s *Server) beaconPage(c *call) error {
	b, err := s.beacon(c.PathValue("ref"))
	if err != nil {
		return err
	}
	page := pages.Beacon{Beacon: b}
	if page.Pulses, err = s.newest(protocol.Topic{Kind: protocol.Emissions, Name: b.Handle}); err != nil || c.refreshing() {
		return c.show(page.Live, err)
	}
	var noCard error
	page.Card, noCard = s.Notary.Card(b, now())
	page.Lineage, err = store.Read(s.Store, func(view *store.View) (*pages.Lineage, error) { return s.timeline(c, view, b.Handle) })
	return c.show(page, noCard, err)
}

// timeline returns the revisions up to `rev`, or nil for an unlisted beacon.
func (s *Server) timeline(c *call, view *store.View, handle string) (*pages.Lineage, error) {
	b, err := catalog.LoadBeacon(view, handle)
	if stranger := (*caller)(nil); b == nil || !stranger.inspects(b) {
		return nil, err
	}
	asked, badRev := c.Number("rev", uint64(b.Rev))
	last := min(int(asked), b.Rev)
	from := max(0, last-shownRevisions) // one more than is shown, to compare the oldest with
	page, err := s.revisions(view, b, from, last-from+1, true)
	if err := cmp.Or(badRev, err); err != nil {
		return nil, err
	}
	timeline := pages.NewLineage(page.Revisions)
	if from > 0 {
		timeline.Older = c.link("rev", strconv.Itoa(from))
	}
	if page.HasMore {
		timeline.Newer = c.link("rev", strconv.Itoa(from+len(page.Revisions)-1+shownRevisions))
	}
	if b.Rev < checkedRevisions || c.Params().Has("verify") {
		timeline.Verdict, err = s.verdict(c, view, b)
	}
	return timeline, err
}

func (s *Server) channelsPage(c *call) error {
	found, err := s.findChannels(c, "", shownChannels)
	if err != nil {
		return err
	}
	return c.show(pages.Channels{Channels: found.Channels, Next: c.next(found.Paging)})
}

func (s *Server) channelPage(c *call) error {
	topic, err := channelNamed(c.PathValue("name"))
	if err != nil {
		return err
	}
	delete(c.Params(), "cursor")
	pulses, noPulses := s.newest(topic)
	members, noMembers := s.findBeacons(c, protocol.Search{Channel: topic.Name}, shownPhases)
	rhythms, noRhythms := s.measure(c, topic.Name, shownPhases)
	sizes, noSize := s.findChannels(c, topic.Name, 1)
	if err := cmp.Or(noPulses, noMembers, noRhythms, noSize); err != nil {
		return err
	}
	page := pages.Channel{Name: topic.Name, Live: pages.Live{Pulses: pulses, Circle: pages.NewCircle(members, rhythms)}}
	if len(sizes.Channels) > 0 && sizes.Channels[0].Name == topic.Name {
		page.Members = sizes.Channels[0].Members
	}
	if c.refreshing() {
		return c.show(page.Live)
	}
	return c.show(page)
}

func (s *Server) tracePage(c *call) error {
	trace, err := s.findTrace(c, nil, shownFamily)
	if err != nil {
		return err
	}
	return c.show(pages.Trace{Trace: trace, Next: c.next(trace.Paging)})
}

func (s *Server) proposalsPage(c *call) error {
	found, err := s.findProposals(c)
	if err != nil {
		return err
	}
	status, category := protocol.Fold(c.Param("status")), protocol.Fold(c.Param("category"))
	return c.show(pages.Proposals{Proposals: found.Proposals, Status: status, Category: category, Next: c.next(found.Paging)})
}

func (s *Server) threadPage(c *call) error {
	thread, err := s.findThread(c)
	if err != nil {
		return err
	}
	return c.show(pages.Thread{Thread: thread, Next: c.next(thread.Paging)})
}
