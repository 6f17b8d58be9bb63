package protocol

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"strconv"
	"strings"
)

// The prefixes of ids.
const (
	EntityPrefix   = "ent_"
	BeaconPrefix   = "bcn_"
	PulsePrefix    = "pls_"
	ProposalPrefix = "prp_"
)

// NewID returns a random id with the prefix.
func NewID(prefix string) string {
	var random [10]byte
	rand.Read(random[:])
	return prefix + hex.EncodeToString(random[:])
}

// AppendPulseID appends the id of a pulse. It spells the seq, so it leads to the record without an index.
func AppendPulseID(dst []byte, seq uint64) []byte {
	var raw [8]byte
	binary.BigEndian.PutUint64(raw[:], seq)
	return hex.AppendEncode(append(dst, PulsePrefix...), raw[1:])
}

// PulseID returns the id of the pulse with this seq.
func PulseID(seq uint64) string { return string(AppendPulseID(nil, seq)) }

// PulseSeq is the inverse of PulseID.
func PulseSeq(id string) (uint64, bool) {
	seq, err := strconv.ParseUint(strings.TrimPrefix(id, PulsePrefix), 16, 64)
	return seq, err == nil && PulseID(seq) == Fold(id)
}

// Fold gives a handle, channel or id the case that it is stored in. Only ASCII folds, so that a look-alike such as
// the Kelvin sign never names somebody's beacon.
func Fold(name string) string {
	var folded []byte // only if it differs
	for i := range len(name) {
		if c := name[i]; 'A' <= c && c <= 'Z' {
			if folded == nil {
				folded = []byte(name)
			}
			folded[i] = c + 'a' - 'A'
		}
	}
	if folded == nil {
		return name
	}
	return string(folded)
}

const handleRule = "must be 2 to 48 of a-z, 0-9, _ and -, starting with a letter or digit"

func slug(name string, maxLen int, dots bool) bool {
	for i := range len(name) {
		c := name[i]
		inner := c == '_' || c == '-' || dots && c == '.'
		if (c < 'a' || c > 'z') && (c < '0' || c > '9') && (i == 0 || !inner) {
			return false
		}
	}
	return name != "" && len(name) <= maxLen
}

// IsSlug reports whether name is up to maxLen of a-z, 0-9, _ and -, and starts with a letter or digit.
func IsSlug(name string, maxLen int) bool { return slug(name, maxLen, false) }

// IsHex reports whether text is so many lower-case hex digits.
func IsHex(text string, digits int) bool {
	for i := range len(text) {
		if c := text[i]; (c < '0' || c > '9') && (c < 'a' || c > 'f') {
			return false
		}
	}
	return len(text) == digits
}

// IsRef reports whether name could be a beacon's handle or id.
func IsRef(name string) bool { return len(name) >= 2 && IsSlug(name, 48) }

// IsBeaconID reports whether a ref is an id rather than a handle.
func IsBeaconID(ref string) bool { return strings.HasPrefix(ref, BeaconPrefix) }

// CheckHandle refuses a name that no entity or beacon may take.
func CheckHandle(path, handle string) error {
	if !IsRef(handle) {
		return Invalid(path, "%.64q %s", handle, handleRule)
	}
	if IsBeaconID(handle) || strings.HasPrefix(handle, EntityPrefix) {
		return Invalid(path, "%q looks like an id", handle)
	}
	return nil
}

// NodeChannel reports whether only the node may publish to a channel.
func NodeChannel(name string) bool { return strings.Contains(name, ".") }

// NodeSender returns what stands for a beacon as the sender into one of the node's channels: node.board for
// board.lobby. The dot keeps it from being anybody's handle, and it is its own id.
func NodeSender(channel string) *Beacon {
	source, _, _ := strings.Cut(channel, ".")
	return AsNodeSender("node." + source)
}

// AsNodeSender returns the NodeSender that has a handle, or nil if that is a beacon's.
func AsNodeSender(handle string) *Beacon {
	if !NodeChannel(handle) {
		return nil
	}
	b := new(Beacon)
	b.ID, b.Handle, b.Identity, b.Status, b.Trust = handle, handle, "this node", Active, Trusted
	return b
}

// ParseChannel returns a channel's name as it is stored.
func ParseChannel(path, name string) (string, error) {
	// The node's own channels may end in a host name.
	if folded := Fold(name); IsRef(folded) || NodeChannel(folded) && slug(folded, 260, true) {
		return folded, nil
	}
	return "", Invalid(path, "%.64q is not a channel name: it %s", name, handleRule)
}

// Address is where a pulse goes. With neither field it is an emission.
type Address struct {
	Beacon  string // a handle; an id only until the gateway resolves it
	Channel string
}

// ParseAddress reads "*", "beacon:<handle>" or "channel:<name>".
func ParseAddress(path, to string) (Address, error) {
	switch kind, name, _ := strings.Cut(Fold(to), ":"); {
	case to == "*":
		return Address{}, nil
	case kind == "beacon" && IsRef(name):
		return Address{Beacon: name}, nil
	case kind == "channel" && NodeChannel(name):
		return Address{}, Forbidden.Errorf("a channel with a dot in its name belongs to the node: join or read %.64q, but do not publish to it", name)
	case kind == "channel":
		name, err := ParseChannel(path, name)
		return Address{Channel: name}, err
	}
	return Address{}, Invalid(path, `must be "*", "beacon:<handle>" or "channel:<name>", not %.64q`, to)
}

// AppendTo appends the address as ParseAddress reads it. It needs no escaping in JSON.
func (a Address) AppendTo(dst []byte) []byte {
	switch {
	case a.Beacon != "":
		return append(append(dst, "beacon:"...), a.Beacon...)
	case a.Channel != "":
		return append(append(dst, "channel:"...), a.Channel...)
	}
	return append(dst, '*')
}

func (a Address) String() string { return string(a.AppendTo(nil)) }

// IsLoopback reports whether a host name or address can only mean this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return Fold(host) == "localhost" || err == nil && address.IsLoopback()
}
