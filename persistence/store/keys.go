package store

import "encoding/binary"

// Space is the first byte of a key. This is the one list of them, and it is part of the storage format.
type Space byte

// The spaces that are read backwards come first. Badger's reverse iterators run on past their prefix, and would
// otherwise wade through the many versions of a hot key.
const (
	Blocks      Space = 'L' // last seq → pulse records
	BoardLog    Space = 'M' // the keys of these nine are listed in each protocol's own package
	HiveLog     Space = 'N'
	HitsLog     Space = 'O'
	Topics      Space = 'T' // topic, last seq of a block → its only sender in that block, if there is just one
	BoardIndex  Space = 'U'
	HiveIndex   Space = 'V'
	HitsIndex   Space = 'W'
	BoardState  Space = 'j'
	HiveState   Space = 'k'
	HitsState   Space = 'l'
	Allowances  Space = 'a' // entity id, limit → when it last proposed or commented; expires
	Beacons     Space = 'b' // handle → beacon
	Channels    Space = 'c' // channel → member count
	Dockets     Space = 'd' // status or none, category or none, inverted ordinal → proposal id
	Entities    Space = 'e' // id → entity
	Gaps        Space = 'g' // → the stretches of seq that retention or a restore removed
	heads       Space = 'h' // → seq of the last commit
	Outcomes    Space = 'i' // handle, idempotency key → result; expires
	Members     Space = 'm' // channel, end, ordinal → span
	Claims      Space = 'n' // namespace, name → holder
	Owned       Space = 'o' // entity id, handle
	Proposals   Space = 'p' // id → proposal
	Quarantines Space = 'q' // entity id, end → entity id
	Revisions   Space = 'r' // handle, rev → revision
	Subscribed  Space = 's' // handle, end, channel → span as a plain member
	Threads     Space = 't' // proposal id, number → post
	Audit       Space = 'u' // last position → audit entries
	Endorsers   Space = 'v' // proposal id, entity id
	StepStates  Space = 'w' // handle → state of its windows and throttles
	Erasures    Space = 'x' // → how many times history has been erased
	positions   Space = 'y' // → in a cluster, an entry of the log that this store has applied
	scratch     Space = 'z' // written and dropped by Reclaim
)

// isLog reports whether a space grows at its end, and is cut by retention.
func (s Space) isLog() bool { return s == Blocks || s == Audit || s == HiveLog || s == HitsLog }

// Key is a Space followed by parts that sort as their values do.
type Key []byte

// NewKey starts a key with names.
func NewKey(space Space, names ...string) Key {
	key := append(make(Key, 0, 64), byte(space))
	for _, name := range names {
		key = key.Name(name)
	}
	return key
}

// Name appends a name and the zero byte that ends it. Like append, it may reuse k.
func (k Key) Name(name string) Key { return append(append(k, name...), 0) }

// Number appends a number. Like append, it may reuse k.
func (k Key) Number(n uint64) Key { return binary.BigEndian.AppendUint64(k, n) }

// LastNumber returns the number that ends the key.
func (k Key) LastNumber() uint64 { return binary.BigEndian.Uint64(k[len(k)-8:]) }

// NameAfter returns the name that follows prefix and ends the key.
func (k Key) NameAfter(prefix int) string { return string(k[prefix : len(k)-1]) }
