package hivestore

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"beacon/persistence/store"
	"beacon/runtime/hive"
	"beacon/runtime/nostr"
)

// position orders events as a query returns them: the newest first, and then by id. It ends with the seq.
type position [24]byte

func positionOf(createdAt int64, id string, seq uint64) (p position) {
	binary.BigEndian.PutUint64(p[:], uint64(math.MaxInt64-max(0, createdAt)))
	copy(p[8:], nostr.Bytes(id[:16]))
	binary.BigEndian.PutUint64(p[16:], seq)
	return p
}

func (p position) seq() uint64                { return binary.BigEndian.Uint64(p[16:]) }
func (p position) compare(other position) int { return bytes.Compare(p[:], other[:]) }

// next is the least position after an event's.
func (p position) next() position {
	binary.BigEndian.PutUint64(p[16:], p.seq()+1)
	return p
}

// term is something that is true of an event. The index lists each term's events by position.
type term string

const anyEvent term = ""

func authorTerm(key string) term      { return term("author " + key) }
func kindTerm(kind int) term          { return term("kind " + strconv.Itoa(kind)) }
func tagTerm(name, value string) term { return term("#" + name + value) }
func channelTerm(id string) term      { return term("channel " + id) }
func (t term) and(other term) term    { return t + " " + other }

// key is a hash, since a tag's value may be of any length.
func (t term) key() store.Key {
	hash := sha256.Sum256([]byte(t))
	return append(key(store.HiveIndex, terms), hash[:16]...)
}

// terms has the pairs of author, kind and channel as well. Each of those three is true of many events, so to find that
// two seldom go together would otherwise take a walk through both.
func (r *Record) terms() []term {
	e := r.Event()
	author, kind := authorTerm(e.Pubkey), kindTerm(e.Kind)
	all := []term{anyEvent, author, kind, author.and(kind)}
	if channel := channelTerm(r.Channel); r.Channel != "" {
		all = append(all, channel, author.and(channel), kind.and(channel))
	}
	for _, tag := range e.Tags {
		if len(tag) > 1 && nostr.Indexed(tag[0]) && tag[0] != "h" {
			all = append(all, tagTerm(tag[0], tag[1]))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// maxPairs is the most terms for which a pair of lists is better read as pairs.
const maxPairs = 256

// clauses returns lists of terms. An event passes a filter's lists if it has a term from each.
func (v View) clauses(f *nostr.Filter) (clauses [][]term) {
	authors, kinds := termsOf(f.Authors, authorTerm), termsOf(f.Kinds, kindTerm)
	channels := termsOf(f.Tags["h"], func(h string) term {
		c, _ := hive.FindChannel(v, h)
		return channelTerm(c.ID) // which for no channel is no event's
	})
	lists, paired := [3][]term{authors, kinds, channels}, [3]bool{}
	for _, pair := range [][2]int{{0, 2}, {0, 1}, {1, 2}} {
		a, b := pair[0], pair[1]
		if lists[a] == nil || lists[b] == nil || paired[a] && paired[b] || len(lists[a])*len(lists[b]) > maxPairs {
			continue
		}
		var both []term
		for _, first := range lists[a] {
			both = append(both, termsOf(lists[b], first.and)...)
		}
		clauses, paired[a], paired[b] = append(clauses, both), true, true
	}
	for i, list := range lists {
		if list != nil && !paired[i] {
			clauses = append(clauses, list)
		}
	}
	for name, values := range f.Tags {
		if name != "h" {
			clauses = append(clauses, termsOf(values, func(value string) term { return tagTerm(name, value) }))
		}
	}
	if clauses == nil {
		return [][]term{{anyEvent}}
	}
	return clauses
}

// termsOf keeps nil apart from empty.
func termsOf[T any](values []T, of func(T) term) []term {
	if values == nil {
		return nil
	}
	list := make([]term, len(values))
	for i, value := range values {
		list[i] = of(value)
	}
	return list
}
