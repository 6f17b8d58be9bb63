package pages

import (
	"beacon/gateway/web/frame"
	"beacon/runtime/protocol"
)

// Trace is one pulse's page.
type Trace struct {
	*protocol.Trace
	Next string
}

func (t Trace) head() (string, frame.Page) {
	return "trace.html", frame.Page{Title: t.Pulse.Kind + " from " + t.Pulse.FromHandle}
}

// Branch is a pulse and the relays that were made of it.
type Branch struct {
	*protocol.Pulse
	Relays []*Branch
	Traced bool // it is the page's own pulse
	Leads  bool // it is that, or an ancestor of it
	parent *Branch
}

// Tree returns this page of the family. A relay whose parent is on an earlier page is a root.
func (t Trace) Tree() (roots []*Branch) {
	branches := map[string]*Branch{}
	for i := range t.Family { // a parent comes before its relays
		b := &Branch{Pulse: &t.Family[i], Traced: t.Family[i].ID == t.Pulse.ID}
		if b.parent = branches[b.ParentID]; b.parent != nil {
			b.parent.Relays = append(b.parent.Relays, b)
		} else {
			roots = append(roots, b)
		}
		branches[b.ID] = b
	}
	for b := branches[t.Pulse.ID]; b != nil; b = b.parent {
		b.Leads = true
	}
	return roots
}
