package wave

import (
	"cmp"
	"slices"

	"beacon/persistence/pulselog"
)

// Roster is a channel's members in the order they joined. The channel's actor changes it only between rounds, so it
// can lend it to every wave of a round at once. The zero value is empty.
type Roster struct {
	members  []pulselog.Span
	stepped  []pulselog.Span // the members that have inbound steps
	ordinals map[string]uint64
}

// Len counts the members.
func (r *Roster) Len() int { return len(r.members) }

// Get returns a member's open span.
func (r *Roster) Get(handle string) (pulselog.Span, bool) {
	if i, member := r.index(handle); member {
		return r.members[i], true
	}
	return pulselog.Span{}, false
}

// Put adds a member that is not there, at the place that its ordinal gives it.
func (r *Roster) Put(member pulselog.Span) {
	if r.ordinals == nil {
		r.ordinals = map[string]uint64{}
	}
	r.ordinals[member.Handle] = member.Ordinal
	r.members = slices.Insert(r.members, place(r.members, member.Ordinal), member)
	if member.Stepped {
		r.stepped = slices.Insert(r.stepped, place(r.stepped, member.Ordinal), member)
	}
}

// Remove takes out a member that is there.
func (r *Roster) Remove(member pulselog.Span) {
	delete(r.ordinals, member.Handle)
	i := place(r.members, member.Ordinal)
	r.members = slices.Delete(r.members, i, i+1)
	if member.Stepped {
		i = place(r.stepped, member.Ordinal)
		r.stepped = slices.Delete(r.stepped, i, i+1)
	}
}

func (r *Roster) index(handle string) (int, bool) {
	ordinal, member := r.ordinals[handle]
	if !member {
		return 0, false
	}
	return place(r.members, ordinal), true
}

func place(members []pulselog.Span, ordinal uint64) int {
	i, _ := slices.BinarySearchFunc(members, ordinal, func(m pulselog.Span, ordinal uint64) int { return cmp.Compare(m.Ordinal, ordinal) })
	return i
}
