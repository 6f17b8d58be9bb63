package examples

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"beacon/tests/wire"
)

var agents = flag.Int("agents", 8, "sensors in the swarm, half in each language")

const window = 50 // summariser.py's

// swarm is the swarm example, with the part of its channel's log that the test has read.
type swarm struct {
	*example
	names []string
	log   []wire.Value
}

func TestSwarm(t *testing.T) {
	s, count := &swarm{example: open(t, "swarm")}, *agents/2
	for i := range count {
		s.names = append(s.names, fmt.Sprint("py-", i), fmt.Sprint("js-", i))
	}
	seconds := max(0.05, float64(*agents**agents)/8000) // at most 8,000 deliveries a second
	sensors := func(file string) *program {
		return s.start(file, "--count", strconv.Itoa(count), "--seconds", fmt.Sprint(seconds))
	}
	summariser := s.start("summariser.py")
	s.until("the summariser", func() bool { return strings.Contains(summariser.output(), "joined") })
	running := map[string]*program{"py": sensors("sensors.py"), "js": sensors("sensors.mjs")}
	s.hearFrom("")

	// Each language lives through one death of the node, and dies with the other.
	for _, round := range []struct{ dies, file, lives string }{{"py", "sensors.py", "js"}, {"js", "sensors.mjs", "py"}} {
		s.node.Kill()
		running[round.dies].kill()
		summariser.kill()
		s.revive()
		s.hearFrom(round.lives) // which the dead must catch up on

		journal := "state/" + round.dies + "-0.journal"
		s.write(journal, s.read(journal)+"17") // as a kill in the middle of a write leaves it
		running[round.dies], summariser = sensors(round.file), s.start("summariser.py")
		s.hearFrom("")
	}

	s.checkJournals()
	last := s.checkReadings()
	s.until("the last summary to be printed", func() bool { return strings.Contains(summariser.output(), last) })
	t.Log(s.finish(s.start("check.py"), 0))

	running["js"].kill()
	_, rest, _ := strings.Cut(s.read("state/js-0.journal"), "\n")
	s.write("state/js-0.journal", rest)
	wire.Equal(t, "the verdict on a hole", strings.TrimSpace(s.finish(s.start("check.py"), 1)), "js-0 missed or repeated a pulse.")
}

// hearFrom waits for a new summary, and for a new reading from each sensor whose name has a prefix.
func (s *swarm) hearFrom(prefix string) {
	s.t.Helper()
	s.log = s.wire.Pulses("/v1/channels/readings")
	silent := map[string]bool{"summariser": true}
	for _, name := range s.names {
		if strings.HasPrefix(name, prefix) {
			silent[name] = true
		}
	}
	s.until("a pulse from each of "+prefix+"*", func() bool {
		var since int64
		if len(s.log) > 0 {
			since = s.log[len(s.log)-1].Int("seq")
		}
		for _, pulse := range s.wire.Get(fmt.Sprint("/v1/channels/readings?limit=1000&since=", since)).OK().List("pulses") {
			s.log = append(s.log, pulse)
			delete(silent, pulse.Str("from_handle"))
		}
		return len(silent) == 0
	})
}

// checkJournals holds each journal to the log. The sensors go on, so a journal may be longer.
func (s *swarm) checkJournals() {
	var want strings.Builder
	for _, pulse := range s.log {
		fmt.Fprintln(&want, pulse.Int("seq"))
	}
	for _, name := range s.names {
		journal := "state/" + name + ".journal"
		s.until(name+" to catch up", func() bool { return len(s.read(journal)) >= want.Len() })
		if got := s.read(journal); !strings.HasPrefix(got, want.String()) {
			s.t.Fatalf("%s heard\n%s\nbut the log has\n%s", name, got, &want)
		}
	}
}

// checkReadings wants each sensor's readings once and in order, and each in one summary. It returns the last of those
// as the summariser prints it. Readings of one round have one ts, and reach the window in any order.
func (s *swarm) checkReadings() (last string) {
	next := map[string]int{}
	var readings []int64
	var ts string
	settled, summarised, total, exact := 0, 0, int64(0), true // the settled readings are those before ts
	for _, pulse := range s.log {
		if pulse.Str("ts") != ts {
			ts, settled = pulse.Str("ts"), len(readings)
		}
		if from := pulse.Str("from_handle"); from != "summariser" {
			pulse.Want("kind", "reading", "payload.n", next[from], "sig_verified", true)
			next[from]++
			readings = append(readings, pulse.Int("payload.celsius"))
			continue
		}
		pulse.Want("kind", "summary", "payload.count", window)
		if summarised += window; summarised <= settled || summarised > len(readings) {
			s.t.Fatalf("%s makes %d readings, and follows %d to %d", pulse, summarised, settled+1, len(readings))
		}
		mean, err := strconv.ParseFloat(pulse.Get("payload.avg").String(), 64)
		if total += int64(math.Round(mean * window)); err != nil || math.Abs(mean*window-math.Round(mean*window)) > 1e-9 {
			s.t.Fatalf("%s has no mean of whole numbers", pulse)
		}
		tied, taken := slices.Sorted(slices.Values(readings[settled:])), summarised-settled
		if rest := total - sum(readings[:settled]); rest < sum(tied[:taken]) || rest > sum(tied[len(tied)-taken:]) {
			s.t.Fatalf("%s leaves %d for %d of %v", pulse, rest, taken, tied)
		}
		if own := readings[summarised-window:]; exact && len(own) == window {
			pulse.Want("payload.min", slices.Min(own), "payload.max", slices.Max(own))
		}
		exact = summarised == len(readings)
		last = fmt.Sprintf("%d readings from %d to %d, mean %.2f", window, pulse.Int("payload.min"), pulse.Int("payload.max"), mean)
	}
	if settled >= summarised+window {
		s.t.Fatalf("the last %d readings have no summary", settled-summarised)
	}
	return last
}

func sum(numbers []int64) (total int64) {
	for _, n := range numbers {
		total += n
	}
	return total
}
