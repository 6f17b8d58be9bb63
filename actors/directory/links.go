package directory

import (
	"cmp"
	"hash/maphash"
	"slices"

	"beacon/runtime/protocol"
)

// pair is two beacons that link to each other, in the order of their handles.
type pair [2]slot

// linkHash stands for a link's target, which need not exist yet, in less memory than its handle.
type linkHash uint64

var linkSeed = maphash.MakeSeed()

func hashLink(handle string) linkHash { return linkHash(maphash.String(linkSeed, handle)) }

func hashLinks(links []protocol.Link) (hashes []linkHash) {
	for _, link := range links {
		hashes = append(hashes, hashLink(link.To))
	}
	slices.Sort(hashes)
	return hashes
}

// link records a beacon's links, and returns the pairs that they complete.
func (x *index) link(at slot, links []protocol.Link) (pairs []pair) {
	x.tracks[at].links = hashLinks(links)
	handle := x.rows[at].handle
	for _, link := range links {
		other, exists := x.slots[link.To]
		if !exists || other == at {
			continue
		}
		if _, returned := slices.BinarySearch(x.tracks[other].links, hashLink(handle)); !returned {
			continue
		}
		if handle < link.To {
			pairs = append(pairs, pair{at, other})
		} else {
			pairs = append(pairs, pair{other, at})
		}
	}
	slices.SortFunc(pairs, x.comparePairs)
	return slices.Compact(pairs) // a beacon may list a target twice
}

// relink replaces a beacon's pairs, if its links have changed.
func (x *index) relink(at slot, links []protocol.Link) {
	old := x.tracks[at].links
	if slices.Equal(old, hashLinks(links)) {
		return
	}
	if x.frozenPairs = nil; len(old) > 0 {
		x.pairs = slices.DeleteFunc(x.pairs, func(p pair) bool { return p[0] == at || p[1] == at })
	}
	for _, p := range x.link(at, links) {
		place, _ := slices.BinarySearchFunc(x.pairs, p, x.comparePairs)
		x.pairs = slices.Insert(x.pairs, place, p)
	}
}

func (p pair) handles(rows []row) [2]string { return [2]string{rows[p[0]].handle, rows[p[1]].handle} }

func (x *index) comparePairs(a, b pair) int {
	return compareHandles(a.handles(x.rows), b.handles(x.rows))
}

func compareHandles(a, b [2]string) int {
	return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1]))
}

// mutual returns up to limit pairs that come after one, and of which both beacons pass a filter.
func (s snapshot) mutual(f *filter, after [2]string, limit int) (pairs [][2]string, more bool) {
	start, exact := slices.BinarySearchFunc(s.pairs, after, func(p pair, after [2]string) int { return compareHandles(p.handles(s.rows), after) })
	if exact {
		start++
	}
	for _, p := range s.pairs[start:] {
		if f.passes(s.rows[p[0]].entry) && f.passes(s.rows[p[1]].entry) {
			if len(pairs) == limit {
				return pairs, true
			}
			pairs = append(pairs, p.handles(s.rows))
		}
	}
	return pairs, false
}
