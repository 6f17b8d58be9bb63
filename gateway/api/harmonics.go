package api

import (
	"cmp"
	"math"
	"strconv"

	"beacon/actors/directory"
	"beacon/runtime/harmonics"
	"beacon/runtime/protocol"
)

const defaultWindowMin = 60

// window reads how many minutes back harmonics looks.
func (c *call) window() (float64, error) {
	text := c.Param("window_min")
	if text == "" {
		return defaultWindowMin, nil
	}
	minutes, err := strconv.ParseFloat(text, 64)
	if err != nil || minutes <= 0 || math.IsNaN(minutes) || math.IsInf(minutes, 0) {
		return 0, protocol.Invalid("window_min", "must be a number of minutes above 0, not %.32q", text)
	}
	return minutes, nil
}

func (s *Server) harmonics(c *call) (err error) {
	channel := c.Param("channel")
	if channel != "" {
		if channel, err = protocol.ParseChannel("channel", channel); err != nil {
			return err
		}
	}
	return c.answer(s.measure(c, channel, fullPage))
}

func (s *Server) measure(c *call, channel string, size uint64) (*protocol.Harmonics, error) {
	var from directory.Place
	minutes, badWindow := c.window()
	room, badPage := c.paging(size, &from)
	if err := cmp.Or(badWindow, badPage); err != nil {
		return nil, err
	}
	since := protocol.Time(max(0, float64(now())-minutes*60_000))
	page, err := s.directory.Resonance(c.Context(), channel, since, from, room.Items)
	if err != nil {
		return nil, err
	}
	return &protocol.Harmonics{
		WindowMin: minutes, Beacons: page.Rhythms, Groups: harmonics.Groups(page.Rhythms), MutualLinks: page.MutualLinks,
		Paging: resumeAt(page.Next, page.More),
	}, nil
}
