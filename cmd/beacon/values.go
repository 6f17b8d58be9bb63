package main

import (
	"fmt"
	"math"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// The kinds of value that flags take.

// size is a number of bytes, such as 512MB or 2TiB.
type size int64

func (s *size) UnmarshalText(text []byte) error {
	// The library would drop a comma, and read 1,5GB as 15GB.
	bytes, err := humanize.ParseBytes(strings.TrimSpace(string(text)))
	if err != nil || bytes > math.MaxInt64 || strings.Contains(string(text), ",") {
		return fmt.Errorf("%q is not a size such as 512MB, 1.5GB or 2TiB", text)
	}
	*s = size(bytes)
	return nil
}

func (s size) String() string { return humanize.Bytes(uint64(s)) }

// span is a length of time, such as 90s, 12h or 30d.
type span time.Duration

func (s *span) UnmarshalText(text []byte) error {
	spelled := strings.TrimSpace(string(text))
	d, err := time.ParseDuration(spelled)
	if number, inDays := strings.CutSuffix(strings.ToLower(spelled), "d"); inDays {
		var days float64
		if days, err = strconv.ParseFloat(number, 64); days < 100_000 {
			d = time.Duration(days * 24 * float64(time.Hour))
		} else {
			d = -1
		}
	}
	if err != nil || d < 0 {
		return fmt.Errorf("%q is not a length of time such as 90s, 30m, 12h or 30d", text)
	}
	*s = span(d)
	return nil
}

// moment is an RFC 3339 time, a date in UTC, or a span before now.
type moment struct{ time.Time }

func (m *moment) UnmarshalText(text []byte) (err error) {
	if string(text) == "0" { // the start, as in `tail --since 0`
		m.Time = time.Unix(0, 0)
		return nil
	}
	var ago span
	if ago.UnmarshalText(text) == nil {
		m.Time = time.Now().Add(-time.Duration(ago))
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if m.Time, err = time.Parse(layout, string(text)); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%q is not a time such as 2027-01-31T12:00:00Z or 2027-01-31, or a time ago such as 2h", text)
}

// network is an IP address or a range of them.
type network struct{ netip.Prefix }

func (n *network) UnmarshalText(text []byte) (err error) {
	spelled := strings.TrimSpace(string(text))
	if ip, err := netip.ParseAddr(spelled); err == nil {
		spelled = fmt.Sprintf("%s/%d", ip.Unmap(), ip.Unmap().BitLen())
	}
	if n.Prefix, err = netip.ParsePrefix(spelled); err != nil {
		return fmt.Errorf("%q is not an address or a range such as 10.0.0.0/8", text)
	}
	return nil
}
