package propagation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// This file is the rules of propagation as one sequential program, with no actors, rounds or shared logs.

// step is a processor step, as it goes on the wire. A payload's number is always at payload.n.
type step struct {
	Op        string      `json:"op"`
	To        string      `json:"to,omitempty"`
	Kind      string      `json:"kind,omitempty"`
	Where     []condition `json:"where,omitempty"`
	Path      string      `json:"path,omitempty"`
	Value     any         `json:"value,omitempty"`
	Tags      []string    `json:"tags,omitempty"`
	Size      int         `json:"size,omitempty"`
	Field     string      `json:"field,omitempty"`
	Aggregate []string    `json:"aggregate,omitempty"`
	Pass      bool        `json:"pass,omitempty"`

	count, sum int // what a window holds
}

type condition struct {
	Path  string `json:"path"`
	Cmp   string `json:"cmp"`
	Value any    `json:"value"`
}

type link struct {
	To    string   `json:"to"`
	Kinds []string `json:"kinds,omitempty"`
}

type beacon struct {
	handle            string
	channels          []string
	links             []link
	inbound, outbound []*step
	suspended         bool
	inbox             []pulse
}

// pulse is what the model predicts of a stored pulse. Ids are #0, #1… in order of seq.
type pulse struct {
	ID      string   `json:"id"`
	Root    string   `json:"root_id"`
	Parent  string   `json:"parent_id"`
	From    string   `json:"from_handle"`
	To      string   `json:"to"`
	Hops    int      `json:"hops"`
	Kind    string   `json:"kind"`
	Payload object   `json:"payload"`
	Tags    []string `json:"tags"`
}

type spread struct {
	Delivered       int      `json:"delivered"`
	Relayed         int      `json:"relayed"`
	RelayDeliveries int      `json:"relay_deliveries"`
	Limits          []string `json:"limits"`
	Dropped         bool     `json:"dropped"`
}

type model struct {
	beacons map[string]*beacon
	members map[string][]*beacon // in the order they joined
	log     []pulse
	seen    map[string]int // how often each rule came into play
}

// signal is a pulse on its way, with the beacons that it has reached.
type signal struct {
	pulse
	reached map[*beacon]bool
	echo    bool
}

// wave is all that one original causes.
type wave struct {
	*model
	spread
	hopLimit, budget int
	relays           []signal
}

func (m *model) join(b *beacon, channels []string) {
	for name, members := range m.members {
		if !slices.Contains(channels, name) {
			m.members[name] = slices.DeleteFunc(members, func(member *beacon) bool { return member == b })
		}
	}
	for _, name := range channels {
		if !slices.Contains(m.members[name], b) {
			m.members[name] = append(m.members[name], b)
		}
	}
	b.channels = channels
}

func (m *model) addressed(to string) []*beacon {
	if name, ok := strings.CutPrefix(to, "channel:"); ok {
		return slices.Clone(m.members[name])
	}
	if b := m.beacons[strings.TrimPrefix(to, "beacon:")]; b != nil {
		return []*beacon{b}
	}
	return nil
}

func (m *model) store(s *signal) {
	s.ID = fmt.Sprintf("#%d", len(m.log))
	m.log = append(m.log, s.pulse)
}

func (m *model) send(sender *beacon, submitted pulse, hopLimit, budget int) spread {
	w := &wave{model: m, spread: spread{Limits: []string{}}, hopLimit: hopLimit, budget: budget}
	submitted.From = sender.handle
	original, passed := w.run(sender, sender.outbound, signal{pulse: submitted, reached: map[*beacon]bool{sender: true}})
	if w.Dropped = !passed; passed {
		m.store(&original)
		for i := range w.relays {
			w.relays[i].Root, w.relays[i].Parent = original.ID, original.ID
		}
		for _, b := range m.addressed(original.To) {
			w.Delivered += w.reach(b, original, original.To == "beacon:"+sender.handle)
		}
		for _, l := range sender.links {
			if b := m.beacons[l.To]; b != nil && (l.Kinds == nil || slices.Contains(l.Kinds, original.Kind)) {
				w.Delivered += w.reach(b, original, false)
			}
		}
	}
	for i := 0; i < len(w.relays); i++ {
		w.relay(w.relays[i])
	}
	return w.spread
}

func (w *wave) relay(s signal) {
	recipients := w.addressed(s.To)
	switch direct := strings.HasPrefix(s.To, "beacon:"); {
	case w.beacons[s.From].suspended:
		w.seen["suspended relayer"]++
	case direct && len(recipients) == 0:
		w.seen["missing target"]++
	case direct && !s.echo && s.reached[recipients[0]]:
		w.seen["target already reached"]++
	case s.Hops > w.hopLimit:
		w.limit("hop_limit")
	default:
		if s.Root == "" {
			s.Root = fmt.Sprintf("#%d", len(w.log))
			w.seen["relay of a dropped original"]++
		}
		w.seen[fmt.Sprint("hop ", s.Hops)]++
		w.store(&s)
		w.Relayed++
		for _, b := range recipients {
			w.RelayDeliveries += w.reach(b, s, s.echo)
		}
	}
}

// reach returns 1 if the signal arrives in the beacon's inbox.
func (w *wave) reach(b *beacon, s signal, evenIfReached bool) int {
	if s.reached[b] && !evenIfReached {
		return 0
	}
	if w.budget == 0 {
		w.limit("fanout_budget")
		return 0
	}
	w.budget--
	s.reached[b] = true
	kept, passed := w.run(b, b.inbound, s)
	if !passed {
		return 0
	}
	b.inbox = append(b.inbox, kept.pulse)
	return 1
}

func (w *wave) limit(name string) {
	if !slices.Contains(w.Limits, name) {
		w.Limits = append(w.Limits, name)
		slices.Sort(w.Limits)
		w.seen[name]++
	}
}

func (w *wave) run(b *beacon, steps []*step, s signal) (_ signal, passed bool) {
	for _, st := range steps {
		n, hasN := s.Payload["n"].(int)
		switch st.Op {
		case "filter":
			if c := st.Where[0]; c.Path == "kind" && s.Kind == c.Value || c.Path != "kind" && (!hasN || n <= c.Value.(int)) {
				return s, false
			}
		case "set":
			if st.Path == "kind" {
				s.Kind = st.Value.(string)
			} else {
				s.Payload = maps.Clone(s.Payload)
				s.Payload["n"] = st.Value
			}
		case "tag":
			if !slices.Contains(s.Tags, st.Tags[0]) {
				s.Tags = append(slices.Clone(s.Tags), st.Tags[0])
			}
		case "window":
			st.count, st.sum = st.count+1, st.sum+n
			if st.count == st.Size && !st.Pass {
				s.Kind, s.Payload, s.reached = "aggregate", object{"count": st.count, "sum": st.sum}, map[*beacon]bool{b: true}
				w.seen["aggregate"]++
			} else if !st.Pass {
				return s, false
			}
			if st.count == st.Size {
				st.count, st.sum = 0, 0
			}
		case "forward", "echo":
			if s.echo {
				w.seen["echo not passed on"]++
			} else {
				w.relays = append(w.relays, st.relayOf(b, s))
			}
		}
	}
	return s, true
}

func (st *step) relayOf(b *beacon, parent signal) signal {
	s := parent
	s.Root, s.Parent, s.From, s.To, s.Hops = cmp.Or(parent.Root, parent.ID), parent.ID, b.handle, st.To, parent.Hops+1
	if s.echo = st.Op == "echo"; s.echo {
		s.To, s.Kind, s.Tags = "beacon:"+parent.From, cmp.Or(st.Kind, "echo"), []string{}
		s.Payload = object{"echo_of": parent.ID, "payload": parent.Payload}
	}
	return s
}
