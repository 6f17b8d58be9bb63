package hits

import (
	"bytes"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/protocol"
)

// Ranges is a set of addresses: networks in order, none inside another.
type Ranges []netip.Prefix

// NewRanges returns the union of lists of networks.
func NewRanges(lists ...[]netip.Prefix) (set Ranges) {
	networks := slices.Concat(lists...)
	slices.SortFunc(networks, netip.Prefix.Compare)
	for _, network := range networks {
		if len(set) == 0 || !set[len(set)-1].Contains(network.Addr()) {
			set = append(set, network.Masked())
		}
	}
	return set
}

// Contains reports whether an address is in the set.
func (r Ranges) Contains(address netip.Addr) bool {
	after, first := slices.BinarySearchFunc(r, address, func(p netip.Prefix, a netip.Addr) int { return p.Addr().Compare(a) })
	return first || after > 0 && r[after-1].Contains(address)
}

// ParseRanges reads a list as providers, AWS or ipverse publish it, or as text with a network on each line. An empty
// list is refused: it would be a mistake, and would quietly verify nothing.
func ParseRanges(text []byte) (networks []netip.Prefix, err error) {
	if !utf8.Valid(text) {
		return nil, errNotUTF8
	}
	var spelled []string
	if text = bytes.TrimSpace(protocol.TrimBOM(text)); bytes.HasPrefix(text, []byte("{")) {
		if spelled, err = published(text); err != nil {
			return nil, fmt.Errorf("it is not a list of prefixes in JSON: %w", err)
		}
	} else {
		for line := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
			line, _, _ = strings.Cut(line, "#")
			spelled = append(spelled, line)
		}
	}
	for _, one := range spelled {
		if one = strings.TrimSpace(one); one == "" {
			continue
		}
		network, err := parseNetwork(one)
		if err != nil {
			return nil, fmt.Errorf("%.64q is not an address or a range such as 192.0.2.0/24", one)
		}
		networks = append(networks, network)
	}
	if len(networks) == 0 {
		return nil, errors.New("it lists no address range")
	}
	return networks, nil
}

// parseNetwork unmaps IPv4, as the addresses of hits are.
func parseNetwork(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Unmap().Prefix(address.Unmap().BitLen())
	}
	network, err := netip.ParsePrefix(text)
	if err == nil && network.Addr().Is4In6() {
		return network.Addr().Unmap().Prefix(network.Bits() - 96)
	}
	return network, err
}

func published(text []byte) (spelled []string, _ error) {
	type item struct {
		V4    string `json:"ipv4Prefix"`
		V6    string `json:"ipv6Prefix"` // which, as case and _ are ignored, is AWS's name too
		AWSV4 string `json:"ip_prefix"`
	}
	var list struct {
		Prefixes jsontext.Value `json:"prefixes"`
		AWSV6    []item         `json:"ipv6_prefixes"`
	}
	loose := json.MatchCaseInsensitiveNames(true)
	if err := json.Unmarshal(text, &list, loose); err != nil || list.Prefixes == nil {
		return nil, err
	}
	if list.Prefixes.Kind() == '{' {
		var families struct{ IPv4, IPv6 []string }
		err := json.Unmarshal(list.Prefixes, &families, loose)
		return append(families.IPv4, families.IPv6...), err
	}
	var items []item
	err := json.Unmarshal(list.Prefixes, &items, loose)
	for _, i := range append(items, list.AWSV6...) {
		spelled = append(spelled, i.V4, i.V6, i.AWSV4)
	}
	return spelled, err
}

// reserved is what IANA sets aside within IPv4 and within IPv6's global unicast space, tunnels to IPv4 included.
var reserved = func() Ranges {
	var networks []netip.Prefix
	for text := range strings.FieldsSeq(`0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12
		192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3
		2001::/23 2001:db8::/32 2002::/16 3fff::/20`) {
		networks = append(networks, netip.MustParsePrefix(text))
	}
	return NewRanges(networks)
}()

var globalUnicast = netip.MustParsePrefix("2000::/3")

// IsPublic reports whether an address is one of the open Internet.
func IsPublic(address netip.Addr) bool {
	address = address.Unmap()
	return (address.Is4() || globalUnicast.Contains(address)) && !reserved.Contains(address)
}
