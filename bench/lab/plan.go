package lab

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/bench/lab/topology"
	"beacon/bench/load"
	"beacon/runtime/protocol"
)

// The limits of a run, all of which is held in memory.
const (
	MaxPulses     = 1_000_000
	MaxDeliveries = 20_000_000
	MaxPairs      = 25_000_000 // senders times beacons, since the graph is searched from each sender
)

var errDeliveries = fmt.Errorf("a run holds at most %d deliveries; lower the count or the fan-out budget", MaxDeliveries)

// usual is the load where nobody says otherwise. Its budgets are the protocol's.
var usual = topology.Load{
	Count: 100, HopLimit: new(protocol.Table[protocol.HopLimit].Public), FanoutBudget: new(protocol.Table[protocol.FanoutBudget].Public),
}

// A plan is an experiment with nothing left unsaid.
type plan struct {
	Experiment
	*topology.Scenario
	turns []turn // the pulses, in the order that they are sent
}

// A turn is a sender's nth pulse. With a rate it is due at a time.
type turn struct {
	sender, nth int
	due         time.Duration
}

func newPlan(e Experiment) (*plan, error) {
	scenario, err := e.Source.Draw(e.Seed)
	if err != nil {
		return nil, err
	}
	p := &plan{Experiment: e, Scenario: scenario}
	if err := p.settleSenders(); err != nil {
		return nil, err
	}
	if p.paced() && p.InFlight > 0 {
		return nil, errors.New("the scenario has a rate, so it takes no number of pulses in flight")
	} else if !p.paced() {
		p.InFlight = max(p.InFlight, 1)
	}
	p.schedule()
	for _, s := range p.Suspensions {
		if last := p.turns[len(p.turns)-1]; s.After != nil && *s.After >= len(p.turns) || p.paced() && s.At > last.due {
			return nil, fmt.Errorf("%q would be suspended after the last of the %d pulses", p.Names[s.Beacon], len(p.turns))
		}
	}
	return p, nil
}

func (p *plan) paced() bool { return p.Senders[0].Rate > 0 }

func (p *plan) settleSenders() error {
	if p.Senders == nil {
		entry, err := p.Find(cmp.Or(p.Entry, p.Names[0]))
		if err != nil {
			return err
		}
		p.Senders = []topology.Sender{{Beacon: entry}}
	} else if p.Entry != "" {
		return errors.New("the scenario names its senders, so it takes no entry")
	}
	if len(p.Senders)*len(p.Names) > MaxPairs {
		return fmt.Errorf("%d beacons can have at most %d senders", len(p.Names), MaxPairs/len(p.Names))
	}
	pulses, deliveries := 0, 0
	for i := range p.Senders {
		s := &p.Senders[i]
		if s.Load = p.Experiment.Load.Or(s.Load).Or(p.Scenario.Load).Or(usual); s.Duration > 0 {
			s.Count = max(1, int(min(math.Round(s.Rate*s.Duration.Seconds()), MaxPulses+1)))
		}
		if s.Kind = cmp.Or(s.Kind, load.Kind); s.Payloads == nil {
			s.Payloads = []jsontext.Value{load.Payload(0, p.Payload)}
		}
		pulses += min(s.Count, MaxPulses+1)
		switch {
		case s.Duration > 0 && s.Rate == 0:
			return errors.New("a duration needs a rate; without one, give a count")
		case (s.Rate > 0) != p.paced():
			return errors.New("either every sender has a rate, or none has")
		case pulses > MaxPulses:
			return fmt.Errorf("a run sends at most %d pulses", MaxPulses)
		}
		if deliveries += s.Count * min(*s.FanoutBudget, count(p.Hops(*s), *s.HopLimit, s.Beacon)); deliveries > MaxDeliveries {
			return errDeliveries
		}
	}
	return nil
}

// count returns how many beacons other than the sender are within so many hops.
func count(hops []int, most, sender int) (n int) {
	for beacon, h := range hops {
		if h != topology.Unreached && h <= most && beacon != sender {
			n++
		}
	}
	return n
}

// schedule has senders take turns, or merges their rates.
func (p *plan) schedule() {
	for i, s := range p.Senders {
		for nth := range s.Count {
			t := turn{sender: i, nth: nth}
			if p.paced() {
				t.due = time.Duration(float64(nth) / s.Rate * float64(time.Second))
			}
			p.turns = append(p.turns, t)
		}
	}
	slices.SortStableFunc(p.turns, func(a, b turn) int { return cmp.Or(cmp.Compare(a.due, b.due), cmp.Compare(a.nth, b.nth)) })
}

// limit returns one of the node's limits as a number to compare with.
func (n *Node) limit(l protocol.Limit) int { return cmp.Or(n.Limits[l.String()], math.MaxInt) }

// allows refuses before anything is built. The node itself would lower a pulse's budgets to its own without a word.
func (n *Node) allows(p *plan) (err error) {
	need := func(l protocol.Limit, value int) {
		if err == nil && value > n.limit(l) {
			err = fmt.Errorf("this needs %s of %d, and the node allows %d; ask for less, start the node with --limit %[1]s=%[2]d, "+
				"or leave out --url", l, value, n.limit(l))
		}
	}
	rate := 0.0
	for _, s := range p.Senders {
		need(protocol.HopLimit, *s.HopLimit)
		need(protocol.FanoutBudget, *s.FanoutBudget)
		rate += s.Rate
	}
	within := func(seconds float64) int {
		if rate == 0 {
			return len(p.turns)
		}
		return int(min(math.Ceil(rate*seconds), float64(len(p.turns))))
	}
	need(protocol.PulsesPerMinNew, within(60))
	need(protocol.WSMessagesPerS, within(1))
	need(protocol.AcquiresPerHourPerAddress, (len(p.Names)-1)/n.share(p)+1)
	if err == nil && len(p.Suspensions) > 0 && n.AdminToken == "" {
		err = errors.New("only the operator can suspend a beacon; give the node's admin token with --token-file")
	}
	return err
}
