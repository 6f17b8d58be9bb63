package pages

import (
	"fmt"
	"strings"
	"testing"

	"beacon/runtime/lineage"
	"beacon/runtime/protocol"
)

func TestADifferenceNamesWhatWasLostAndGained(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{`{"a":1,"b":2}`, `{"a":1,"b":3}`, `[{b [2] [3]}]`},
		{`{"a":["x","y","z"]}`, `{"a":["y","z","w"]}`, `[{a ["x"] ["w"]}]`},
		{`{"a":[1,2]}`, `{"a":[2,1]}`, `[{a [[1,2]] [[2,1]]}]`},
		{`{"a":[1,2,3]}`, `{"a":[2,1]}`, `[{a [[1,2,3]] [[2,1]]}]`},
		{`{"a":[1,1]}`, `{"a":[1]}`, `[{a [1] []}]`},
		{`{"a":null,"b":""}`, `{"a":{"c":{"d":null}},"b":"x"}`, `[{a.c.d [] [null]} {b [] ["x"]}]`},
		{`{"a":{"b":1}}`, `{"a":{"b":[],"c":{}}}`, `[{a.b [1] [[]]} {a.c [] [{}]}]`},
		{`{"a":1}`, `{"a":1}`, `[]`},
	} {
		var step Step
		if step.compare("", []byte(c.before), []byte(c.after)); fmt.Sprint(step.Changes) != c.want {
			t.Errorf("%s to %s gives %v, not %s", c.before, c.after, step.Changes, c.want)
		}
	}
	var step Step
	step.compare("", []byte(`{"a":[]}`), []byte(`{"a":[`+strings.Repeat("1,", 99)+`1]}`))
	if len(step.Changes[0].Added) != shownLines || step.Omitted != 100-shownLines {
		t.Errorf("a long difference gives %+v", step)
	}
}

func render(t *testing.T, view View, wants ...string) string {
	t.Helper()
	body, err := Render(Node{}, view)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range wants {
		if !strings.Contains(string(body), want) {
			t.Errorf("no %q in %s", want, body)
		}
	}
	return string(body)
}

func TestALineageIsCalledVerifiedOnlyIfItIs(t *testing.T) {
	broken := &lineage.Verdict{Problems: []lineage.Problem{{Rev: 3, Check: "hash", Message: "it differs"}}}
	for want, verdict := range map[string]*lineage.Verdict{"Revision 3, hash: it differs": broken, "Verify it now": nil} {
		if strings.Contains(render(t, Beacon{Beacon: new(protocol.Beacon), Lineage: &Lineage{Verdict: verdict}}, want), "Verified") {
			t.Errorf("%+v is called verified", verdict)
		}
	}
}

func TestTheNodeAsASenderHasNoPageToLinkTo(t *testing.T) {
	sender := protocol.NodeSender("board.lobby")
	pulse := protocol.Pulse{FromHandle: sender.Handle, To: "channel:board.lobby", Payload: []byte("1")}
	trace := &protocol.Trace{Pulse: pulse, Family: []protocol.Pulse{pulse}, Origin: protocol.TraceOrigin{Beacon: *sender}}
	for _, view := range []View{Trace{Trace: trace}, Live{Pulses: trace.Family}} {
		if strings.Contains(render(t, view, ">node.board<", `href="/c/board.lobby"`), "/b/node.board") {
			t.Errorf("%T links to the node as a beacon", view)
		}
	}
}

func TestHomeCanDoWithoutTheDirectory(t *testing.T) {
	home := Home{Live: Live{Traffic: new(Traffic)}, Channels: new(protocol.Channels)}
	render(t, home, "indexing its beacons", "<dt>Beacons</dt><dd>…")
	home.Beacons, home.Found = new(0), new(protocol.Directory)
	render(t, home, "No listed beacons yet", "<dt>Beacons</dt><dd>0")
}

func TestTheMeterCountsTheLastWholeMinute(t *testing.T) {
	var m Meter
	const now = protocol.Time(1_000_000_500)
	for age, pulses := range map[protocol.Time]int{0: 1000, 1: 10, 5: 5, 6: 20, 60: 1, 61: 1000, 121: 1000} {
		m.Add(now-age*1000, pulses)
	}
	if got := m.Read(now); got.Minute != 36 || got.Rate != "3" || got.Bars[54] != barHeight || got.Bars[0] <= got.Bars[1] {
		t.Errorf("got %+v", got)
	}
}
