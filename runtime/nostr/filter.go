package nostr

import (
	"maps"
	"math"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Filter selects events. A nil list allows any value and an empty one none. Lists are sorted, and have no repeats.
type Filter struct {
	IDs, Authors []string
	Kinds        []int
	Tags         map[string][]string // by letter
	Since, Until int64
	// BeforeID pages with Until: of the events at that second, it leaves out those up to this id.
	BeforeID string
	Limit    int
}

// Indexed reports whether a filter can ask for a tag.
func Indexed(name string) bool { return len(name) == 1 && name[0]|0x20 >= 'a' && name[0]|0x20 <= 'z' }

// ParseFilter ignores the keys that it does not know.
func ParseFilter(text []byte) (*Filter, error) {
	var members map[string]jsontext.Value
	if err := json.Unmarshal(text, &members); err != nil || members == nil {
		return nil, Invalid.Errorf("a filter must be a JSON object")
	}
	f := &Filter{Until: math.MaxInt64, Limit: math.MaxInt, Tags: map[string][]string{}}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if value := members[name]; value.Kind() != 'n' {
			if wanted := f.set(name, value); wanted != "" {
				return nil, Invalid.Errorf("a filter's %s must be %s", name, wanted)
			}
		}
	}
	return f, nil
}

// set returns what the value should have been, or "" if it was that.
func (f *Filter) set(name string, value []byte) (wanted string) {
	const keys, number = "an array of values of 64 lower-case hex digits", "a whole number, 0 or more"
	good := true
	switch {
	case name == "ids":
		wanted, good = keys, readList(value, &f.IDs, IsKey)
	case name == "authors":
		wanted, good = keys, readList(value, &f.Authors, IsKey)
	case name == "kinds":
		wanted, good = "an array of numbers from 0 to 65535", readList(value, &f.Kinds, func(k int) bool { return k >= 0 && k <= 65535 })
	case name == "since":
		wanted, good = number, json.Unmarshal(value, &f.Since) == nil && f.Since >= 0
	case name == "until":
		wanted, good = number, json.Unmarshal(value, &f.Until) == nil && f.Until >= 0
	case name == "limit":
		wanted, good = number, json.Unmarshal(value, &f.Limit) == nil && f.Limit >= 0
	case name == "before_id":
		wanted, good = "an event's id", json.Unmarshal(value, &f.BeforeID) == nil && IsKey(f.BeforeID)
	case len(name) == 2 && name[0] == '#' && Indexed(name[1:]):
		var values []string
		if name == "#e" || name == "#p" {
			wanted, good = keys, readList(value, &values, IsKey)
		} else {
			wanted, good = "an array of strings", readList(value, &values, func(string) bool { return true })
		}
		f.Tags[name[1:]] = values
	}
	if good {
		return ""
	}
	return wanted
}

func readList[T int | string](value []byte, into *[]T, valid func(T) bool) bool {
	if json.Unmarshal(value, into) != nil {
		return false
	}
	slices.Sort(*into)
	*into = slices.Compact(*into)
	return !slices.ContainsFunc(*into, func(v T) bool { return !valid(v) })
}

// Values counts what is in the filter's lists.
func (f *Filter) Values() int {
	n := len(f.IDs) + len(f.Authors) + len(f.Kinds)
	for _, values := range f.Tags {
		n += len(values)
	}
	return n
}

func allows[T int | string](list []T, value T) bool {
	_, found := slices.BinarySearch(list, value)
	return found || list == nil
}

// Matches reports whether an event passes, whatever the limit.
func (f *Filter) Matches(e *Event) bool {
	if e.CreatedAt < f.Since || e.CreatedAt > f.Until || e.CreatedAt == f.Until && e.ID <= f.BeforeID ||
		!allows(f.Kinds, e.Kind) || !allows(f.Authors, e.Pubkey) || !allows(f.IDs, e.ID) {
		return false
	}
	for name, values := range f.Tags {
		if !slices.ContainsFunc(e.Tags, func(tag []string) bool { return len(tag) > 1 && tag[0] == name && allows(values, tag[1]) }) {
			return false
		}
	}
	return true
}
