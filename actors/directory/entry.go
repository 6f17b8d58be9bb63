package directory

import (
	"strings"

	"beacon/persistence/catalog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

// termBytes bounds the words that the index holds for all beacons together. A beacon whose own do not fit is still
// found, but by reading it from the store.
const termBytes = 32 << 20

// separator comes between terms. It is never part of UTF-8, so no search matches across it.
const separator = "\xff"

// entry is a beacon's listing, ready to be searched. It is replaced, never changed.
type entry struct {
	text    string // its handle, identity, purpose and offerings, folded
	facets  string // its kind, offerings and channels, each as facet spells it
	handle  string
	created uint64 // in microseconds, as a seq is
	shown   bool
}

// The marks that tell facets apart.
const (
	kindMark     = "!"
	offeringMark = "+"
	channelMark  = "#"
)

func facet(mark, name string) string { return mark + name + separator }

// fold ignores case in any script. Going by way of upper case joins the likes of σ and ς.
func fold(text string) string { return strings.ToLower(strings.ToUpper(text)) }

func entryOf(l *catalog.Listing) *entry {
	e := &entry{handle: l.Handle, created: uint64(l.CreatedAt.Std().UnixMicro()), shown: l.Shown()}
	if !e.shown {
		return e
	}
	facets := []string{facet(kindMark, l.Kind)}
	for _, offering := range l.Offerings {
		facets = append(facets, facet(offeringMark, offering))
	}
	for _, channel := range l.Channels {
		facets = append(facets, facet(channelMark, channel))
	}
	e.text = strings.Join(append([]string{l.Handle, fold(l.Identity), fold(l.Purpose)}, l.Offerings...), separator)
	e.facets = strings.Join(facets, "")
	return e
}

func (e *entry) size() int { return len(e.text) + len(e.facets) }

func (e *entry) forgetTerms() { e.text, e.facets = "", "" }

// filter is a search, ready to be applied by one goroutine.
type filter struct {
	text   string
	facets []string
	view   *store.View
	err    error // of the first read that failed; nothing passes after it
}

func newFilter(view *store.View, search protocol.Search) *filter {
	f := &filter{text: fold(search.Text), view: view}
	for mark, name := range map[string]string{kindMark: search.Kind, offeringMark: search.Offering, channelMark: search.Channel} {
		if name != "" {
			f.facets = append(f.facets, facet(mark, protocol.Fold(name)))
		}
	}
	return f
}

func (f *filter) passes(e *entry) bool {
	if !e.shown || f.err != nil {
		return false
	}
	if e.text == "" && (f.text != "" || len(f.facets) > 0) {
		var l *catalog.Listing
		if l, f.err = catalog.LoadListing(f.view, e.handle); l == nil {
			return false
		}
		e = entryOf(l)
	}
	for _, wanted := range f.facets {
		if !strings.Contains(e.facets, wanted) {
			return false
		}
	}
	return strings.Contains(e.text, f.text)
}
