package api

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"beacon/actors/directory"
	"beacon/persistence/catalog"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// search reads discovery's filters. One that no beacon could match finds nothing, and is no error.
func (c *call) search() (search protocol.Search, err error) {
	read := func(name string) string {
		text := strings.TrimSpace(c.Param(name))
		if !utf8.ValidString(text) {
			err = protocol.Invalid(name, "must be UTF-8")
		}
		err = cmp.Or(err, c.server.Limits.Check(protocol.TextBytes, name, len(text)))
		return text
	}
	search = protocol.Search{Text: read("q"), Offering: read("offering"), Kind: read("kind"), Channel: read("channel")}
	return search, err
}

func (s *Server) discover(c *call) error {
	search, err := c.search()
	if err != nil {
		return err
	}
	return c.answer(s.findBeacons(c, search, defaultPage))
}

func (s *Server) findBeacons(c *call, search protocol.Search, size uint64) (*protocol.Directory, error) {
	var after directory.Rank
	room, err := c.paging(size, &after)
	if err != nil {
		return nil, err
	}
	ranks, more, err := s.directory.Search(c.Context(), search, after, room.Items)
	if err != nil {
		return nil, err
	}
	page := &protocol.Directory{Beacons: make([]protocol.Found, 0, len(ranks))}
	for _, rank := range ranks {
		b, err := s.beacon(rank.Handle)
		if err != nil {
			return nil, err
		}
		if !room.Take(catalog.Weigh(b)) {
			more = true
			break
		}
		if after = rank; catalog.ListingOf(b).Shown() { // it may have been hidden since the search
			page.Beacons = append(page.Beacons, protocol.Found{Beacon: *s.shown(c, b), LastActiveAt: rank.At()})
		}
	}
	page.Paging = resumeAt(after, more)
	return page, nil
}

func (s *Server) channels(c *call) error { return c.answer(s.findChannels(c, "", fullPage)) }

// findChannels lists the channels from a name on, or from the call's cursor.
func (s *Server) findChannels(c *call, from string, size uint64) (*protocol.Channels, error) {
	room, err := c.paging(size, &from)
	if err != nil {
		return nil, err
	}
	return store.Read(s.Store, func(view *store.View) (*protocol.Channels, error) {
		page := new(protocol.Channels)
		return page, pulselog.ScanChannels(view, from, func(name string, members int) bool {
			if page.Paging = resumeAt(name, !room.Take(len(name))); !page.HasMore {
				page.Channels = append(page.Channels, protocol.ChannelSize{Name: name, Members: members})
			}
			return !page.HasMore
		})
	})
}
