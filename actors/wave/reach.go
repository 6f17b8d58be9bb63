package wave

import "slices"

// reach is the set of beacons that one signal has reached. It holds the largest channel by reference, so that a pulse
// to 100,000 members costs no more than one to two.
type reach struct {
	origin  string
	largest prefix
	others  map[string]struct{}
	rosters map[*Roster]struct{} // the channels whose members are among others
}

// prefix is the first n members of a roster.
type prefix struct {
	roster *Roster
	n      int
}

func (r *reach) has(handle string) bool {
	if _, reached := r.others[handle]; reached || handle == r.origin {
		return true
	}
	if r.largest.roster == nil {
		return false
	}
	ordinal, member := r.largest.roster.ordinals[handle]
	return member && r.largest.n > 0 && ordinal <= r.largest.roster.members[r.largest.n-1].Ordinal
}

func (r *reach) add(handle string) {
	if r.others == nil {
		r.others = map[string]struct{}{}
	}
	r.others[handle] = struct{}{}
}

// addPrefix adds as much of a channel as the budget allowed.
func (r *reach) addPrefix(p prefix) {
	if p.n > r.largest.n {
		p, r.largest = r.largest, p
	}
	if p.roster == nil {
		return
	}
	if r.rosters == nil {
		r.rosters = map[*Roster]struct{}{}
	}
	r.rosters[p.roster] = struct{}{}
	for i := range p.n {
		r.add(p.roster.members[i].Handle)
	}
}

// swept reports whether the signal has been to a channel. Then it has reached every member, or spent the budget.
func (r *reach) swept(roster *Roster) bool {
	_, swept := r.rosters[roster]
	return swept || r.largest.roster == roster
}

// among appends the places in a roster of the members already reached, in order. It walks whichever is smaller.
func (r *reach) among(roster *Roster, places []int) []int {
	if roster.Len() <= r.largest.n+len(r.others) {
		for i := range roster.members {
			if r.has(roster.members[i].Handle) {
				places = append(places, i)
			}
		}
		return places
	}
	note := func(handle string) {
		if i, member := roster.index(handle); member {
			places = append(places, i)
		}
	}
	note(r.origin)
	for handle := range r.others {
		note(handle)
	}
	for i := range r.largest.n {
		note(r.largest.roster.members[i].Handle)
	}
	slices.Sort(places)
	return slices.Compact(places)
}
