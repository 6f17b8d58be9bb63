package lab

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"beacon/bench/lab/topology"
	"beacon/gateway/client"
	"beacon/runtime/protocol"
)

// A wiring is a plan in the protocol's terms.
//
// A beacon passes a pulse on with a forward step for each neighbour, or, if it has too many for that, with one forward
// to a channel that they join. A sender reaches its neighbours by links, or by that channel. Either way a neighbour of
// the sender gets the original, so a beacon that is d edges away gets hops d-1.
type wiring struct {
	*plan
	prefix   string
	channels [][]int     // the members of each: the scenario's, then those of the wide beacons
	wide     map[int]int // the channel that holds a beacon's neighbours, if it has one
	joins    [][]int     // the channels of each beacon
	// sends has the senders' beacons, and for each whether it addresses its channel of neighbours, in place of links.
	sends map[int]bool
}

func wire(p *plan, prefix string) *wiring {
	w := &wiring{plan: p, prefix: prefix, channels: slices.Clone(p.Channels), wide: map[int]int{}, joins: make([][]int, len(p.Names)), sends: map[int]bool{}}
	shared := map[string]int{}
	for beacon, out := range p.Out {
		if len(out)+len(p.Beacons[beacon].Inbound) <= topology.MaxSteps {
			continue
		}
		// The beacon joins too, which changes nothing since it has the pulse already, and lets a mesh share one channel.
		at, _ := slices.BinarySearch(out, beacon)
		members := slices.Concat(out[:at], []int{beacon}, out[at:])
		key := fmt.Sprint(members)
		if _, known := shared[key]; !known {
			shared[key], w.channels = len(w.channels), append(w.channels, members)
		}
		w.wide[beacon] = shared[key]
	}
	for channel, members := range w.channels {
		for _, member := range members {
			w.joins[member] = append(w.joins[member], channel)
		}
	}
	for _, s := range p.Senders {
		_, wide := w.wide[s.Beacon]
		byChannel, seen := w.sends[s.Beacon]
		w.sends[s.Beacon] = wide && s.To == nil && (byChannel || !seen)
	}
	return w
}

// name is the handle of a beacon, or the name of a channel.
func (w *wiring) name(number int) string { return w.prefix + strconv.Itoa(number) }

func (w *wiring) address(t topology.Target) string {
	if t.Channel {
		return protocol.Address{Channel: w.name(t.Number)}.String()
	}
	return protocol.Address{Beacon: w.name(t.Number)}.String()
}

// to is where a sender addresses its pulses.
func (w *wiring) to(s topology.Sender) string {
	switch {
	case s.To != nil:
		return w.address(*s.To)
	case w.sends[s.Beacon]:
		return w.address(topology.Target{Channel: true, Number: w.wide[s.Beacon]})
	}
	return "*"
}

func (w *wiring) declaration(beacon int) client.Declaration {
	own := w.Beacons[beacon]
	inbound, linked := slices.Clone(own.Inbound), own.Links
	forward := func(to topology.Target) {
		inbound = append(inbound, topology.Step{Fields: map[string]any{"op": "forward"}, To: &to})
	}
	if channel, wide := w.wide[beacon]; wide {
		forward(topology.Target{Channel: true, Number: channel})
	} else {
		for _, neighbour := range w.Out[beacon] {
			forward(topology.Target{Number: neighbour})
		}
	}
	if byChannel, sends := w.sends[beacon]; sends && !byChannel {
		linked = slices.Concat(w.Out[beacon], linked)
	}
	var links []protocol.Link
	for _, to := range linked {
		links = append(links, protocol.Link{To: w.name(to)})
	}
	var channels []string
	for _, channel := range w.joins[beacon] {
		channels = append(channels, w.name(channel))
	}
	return client.Declaration{
		"handle": w.name(beacon), "visibility": protocol.Unlisted, "channels": channels, "links": links,
		"processors": map[string]any{"inbound": w.steps(inbound), "outbound": w.steps(own.Outbound)},
	}
}

func (w *wiring) steps(steps []topology.Step) (spelled []map[string]any) {
	for _, step := range steps {
		fields := maps.Clone(step.Fields)
		if step.To != nil {
			fields["to"] = w.address(*step.To)
		}
		spelled = append(spelled, fields)
	}
	return spelled
}

// elders returns for each beacon those that must be made before it.
//
// A channel reaches its members in the order they joined, so that order decides whom a budget cuts off and who relays
// first. But each in turn costs an fsync, so order is kept only where it can matter: among as many members as a budget
// could reach, and, if the budget covers the whole graph, not for a member that can only hand a pulse back.
func (w *wiring) elders() [][]int {
	budget := 0
	for _, s := range w.Senders {
		budget = max(budget, *s.FanoutBudget)
	}
	ample := len(w.Beacons) == 0 && !slices.ContainsFunc(w.Senders, func(s topology.Sender) bool { return *s.FanoutBudget < len(w.Names)-1 })
	elders := make([][]int, len(w.Names))
	for channel, members := range w.channels {
		last := -1
		for place, member := range members {
			if ample && w.handsBack(member, channel) {
				continue
			}
			if last >= 0 {
				elders[member] = append(elders[member], last)
			}
			if place <= budget {
				last = member
			}
		}
	}
	return elders
}

// handsBack reports whether a member has no neighbour but the beacon whose channel this is.
func (w *wiring) handsBack(member, channel int) bool {
	out := w.Out[member]
	if len(out) != 1 {
		return len(out) == 0
	}
	theirs, wide := w.wide[out[0]]
	return wide && theirs == channel
}
