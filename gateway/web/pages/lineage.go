package pages

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"beacon/runtime/canon"
	"beacon/runtime/lineage"
)

// How much of one revision's difference is shown. The revision's JSON has all of it.
const (
	shownLines = 24
	shownChars = 240
)

// Lineage is a stretch of a beacon's history, newest first.
type Lineage struct {
	Steps        []Step
	Verdict      *lineage.Verdict // nil if it was not checked
	Older, Newer string           // the addresses of the neighbouring stretches
}

// Step is a revision with what it changed.
type Step struct {
	*lineage.Revision
	At      time.Time
	Changes []Change
	Omitted int // values beyond those in Changes
	shown   int
}

// Change is what one key lost and gained, as JSON.
type Change struct {
	Path           string
	Removed, Added []string
}

// NewLineage takes revisions with their snapshots, oldest first. Unless the first is the genesis, it only serves to
// compare the second with. A patch would not do for that: it says where a value was removed, but not which.
func NewLineage(revisions []lineage.Revision) *Lineage {
	l := new(Lineage)
	for i := len(revisions) - 1; i > 0 || i == 0 && revisions[0].Rev == 0; i-- {
		step := Step{Revision: &revisions[i]}
		step.At, _ = time.Parse(time.RFC3339, string(step.TS)) // the verdict tells of a damaged one
		if i > 0 {
			step.compare("", revisions[i-1].Snapshot, step.Snapshot)
		} else {
			step.declare()
		}
		l.Steps = append(l.Steps, step)
	}
	return l
}

// unremarkable are the keys of a genesis that the node fills in.
var unremarkable = []string{"id", "handle", "entity_id", "owner_pubkey", "created_at", "status", "trust", "visibility"}

func (s *Step) declare() {
	for name, value := range canon.Members(s.Snapshot) {
		if !slices.Contains(unremarkable, string(name)) {
			s.compare(string(name), nil, value)
		}
	}
}

// compare goes down through objects, and takes a list as the items that it lost and gained.
func (s *Step) compare(path string, before, after []byte) {
	topLevel := !bytes.ContainsRune([]byte(path), '.')
	if topLevel { // where these all mean that the key is not set
		before, after = unlessBlank(before), unlessBlank(after)
	}
	both := func(is func([]byte) bool) bool { return (before == nil || is(before)) && (after == nil || is(after)) }
	recorded := s.shown + s.Omitted
	switch {
	case bytes.Equal(before, after):
		return
	case both(canon.IsObject):
		s.compareMembers(path, before, after)
	case both(canon.IsArray):
		if removed, added := lacking(before, after), lacking(after, before); sameOrder(before, after, removed, added) {
			s.record(path, removed, added)
		}
	}
	if s.shown+s.Omitted == recorded {
		s.record(path, [][]byte{before}, [][]byte{after})
	}
}

func unlessBlank(value []byte) []byte {
	if canon.IsNull(value) || string(value) == `""` || string(value) == "[]" {
		return nil
	}
	return value
}

func (s *Step) compareMembers(path string, before, after []byte) {
	members := map[string][2][]byte{}
	for side, object := range [][]byte{before, after} {
		for name, value := range canon.Members(object) {
			pair := members[string(name)]
			pair[side] = value
			members[string(name)] = pair
		}
	}
	if path != "" {
		path += "."
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		s.compare(path+name, members[name][0], members[name][1])
	}
}

// lacking returns the items of one list that another does not have as often.
func lacking(list, other []byte) [][]byte {
	return subtract(slices.Collect(canon.Elements(list)), slices.Collect(canon.Elements(other)))
}

func subtract(items, others [][]byte) [][]byte {
	counts := map[string]int{}
	for _, other := range others {
		counts[string(other)]++
	}
	return slices.DeleteFunc(items, func(item []byte) bool {
		counts[string(item)]--
		return counts[string(item)] >= 0
	})
}

// sameOrder reports whether the items that stayed kept their order, which matters among a beacon's steps.
func sameOrder(before, after []byte, removed, added [][]byte) bool {
	kept := func(list []byte, changed [][]byte) [][]byte {
		return subtract(slices.Collect(canon.Elements(list)), changed)
	}
	return slices.EqualFunc(kept(before, removed), kept(after, added), bytes.Equal)
}

func (s *Step) record(path string, removed, added [][]byte) {
	lines := func(values [][]byte) (shown []string) {
		for _, value := range values {
			if value != nil && s.shown == shownLines {
				s.Omitted++
			} else if value != nil {
				shown, s.shown = append(shown, brief(shownChars, value)), s.shown+1
			}
		}
		return shown
	}
	if change := (Change{brief(shownChars, []byte(path)), lines(removed), lines(added)}); change.Removed != nil || change.Added != nil {
		s.Changes = append(s.Changes, change)
	}
}
