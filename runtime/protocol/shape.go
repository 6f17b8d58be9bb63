package protocol

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/canon"
)

// Shape is the twelve keys of a beacon that its owner can change. The raw values are canonical.
type Shape struct {
	Identity     string         `json:"identity"`
	Purpose      string         `json:"purpose"`
	Kind         string         `json:"kind"`
	Offerings    []string       `json:"offerings"`
	Frequency    jsontext.Value `json:"frequency"`
	Phase        jsontext.Value `json:"phase"`
	Visibility   string         `json:"visibility"`
	SignalSchema jsontext.Value `json:"signal_schema"`
	Processors   jsontext.Value `json:"processors"`
	Channels     []string       `json:"channels"`
	Links        []Link         `json:"links"`
	Meta         jsontext.Value `json:"meta"`
}

// Link also delivers a beacon's public pulses to another beacon.
type Link struct {
	To    string   `json:"to"` // a handle; an id only until the gateway resolves it
	Kinds []string `json:"kinds,omitempty"`
}

// Carries reports whether the link takes pulses of this kind.
func (l Link) Carries(kind string) bool { return len(l.Kinds) == 0 || slices.Contains(l.Kinds, kind) }

// The visibilities.
const (
	Listed   = "listed"
	Unlisted = "unlisted"
)

// Kinds are what an entity or a beacon can call itself.
var Kinds = []string{"agent", "collective", "swarm", "human", "hybrid", "other"}

// Changed returns the shape with the keys of a canonical object replaced. Null clears a key, and a cleared kind
// becomes the owner's. Schemas and processors are left for their own packages to check.
func (s Shape) Changed(path string, changes []byte, ownerKind string, limits *Limits) (Shape, error) {
	if !canon.IsObject(changes) {
		return s, Invalid(path, "must be an object")
	}
	for name, value := range canon.Members(changes) {
		// A declaration names its beacon beside the twelve keys.
		if path == "beacon" && string(name) == "handle" {
			continue
		}
		if err := s.set(join(path, string(name)), string(name), value, limits); err != nil {
			return s, err
		}
	}
	s.Kind, s.Visibility = cmp.Or(s.Kind, ownerKind), cmp.Or(s.Visibility, Listed)
	return s, nil
}

func (s *Shape) set(path, name string, value []byte, limits *Limits) (err error) {
	switch name {
	case "identity":
		s.Identity, err = parseText(path, value, limits, NameBytes)
	case "purpose":
		s.Purpose, err = parseText(path, value, limits, TextBytes)
	case "kind":
		s.Kind, err = parseChoice(path, value, Kinds)
	case "offerings":
		s.Offerings, err = parseSet(path, value, limits, Offerings, parseOffering)
	case "frequency":
		if hertz, ok := canon.Number(value); hertz < 0 || !ok && !canon.IsNull(value) {
			err = Invalid(path, "must be a number of hertz, 0 or more")
		}
		s.Frequency = orNil(value)
	case "phase":
		s.Phase, err = parsePhase(path, value)
	case "visibility":
		s.Visibility, err = parseChoice(path, value, []string{Listed, Unlisted})
	case "signal_schema":
		s.SignalSchema = orNil(value)
	case "processors":
		s.Processors = orNil(value)
	case "channels":
		s.Channels, err = parseSet(path, value, limits, ChannelsPerBeacon, ParseChannel)
	case "links":
		s.Links, err = parseLinks(path, value, limits)
	case "meta":
		s.Meta, err = orNil(value), limits.Check(MetaBytes, path, len(value))
	default:
		err = UnknownField(path)
	}
	return err
}

func parseOffering(path, name string) (string, error) {
	if folded := Fold(name); slug(folded, 64, true) {
		return folded, nil
	}
	return "", Invalid(path, "%.64q is not a slug: up to 64 of a-z, 0-9, _, . and -", name)
}

// parseSet reads a list of names, and keeps the first of any that repeat.
func parseSet(path string, value []byte, limits *Limits, limit Limit, parse func(path, name string) (string, error)) ([]string, error) {
	names, err := parseNames(path, value, limits, limit)
	if err != nil {
		return nil, err
	}
	set, seen := names[:0], map[string]bool{}
	for _, name := range names {
		if name, err = parse(path, name); err != nil {
			return nil, err
		}
		if !seen[name] {
			set, seen[name] = append(set, name), true
		}
	}
	return set, nil
}

func parseLinks(path string, value []byte, limits *Limits) ([]Link, error) {
	var sent []struct {
		To    string         `json:"to"`
		Kinds jsontext.Value `json:"kinds"`
	}
	if err := Decode(path, value, &sent); err != nil {
		return nil, err
	}
	links := make([]Link, len(sent))
	for i, link := range sent {
		at := fmt.Sprintf("%s.%d", path, i)
		to := Fold(link.To)
		if address, err := ParseAddress(at, to); err == nil && address.Beacon != "" {
			to = address.Beacon
		}
		if !IsRef(to) {
			return nil, Invalid(at+".to", `must be a handle, "beacon:<handle>" or a beacon's id`)
		}
		kinds, err := parseNames(at+".kinds", link.Kinds, limits, Tags)
		if err != nil {
			return nil, err
		}
		links[i] = Link{To: to, Kinds: kinds}
	}
	return links, limits.Check(LinksPerBeacon, path, len(links))
}
