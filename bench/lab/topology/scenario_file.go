package topology

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"beacon/runtime/canon"
	"beacon/runtime/processor"
	"beacon/runtime/protocol"
)

// writtenScenario is a scenario file. JSON is read as YAML, of which it is a part.
type writtenScenario struct {
	Shape, Size, Branching, Columns, Degree, Probability, Rewire, Attach scalar

	Directed bool
	Edges    [][]scalar
	Beacons  []writtenBeacon
	Senders  []writtenSender
	Suspend  []struct{ Beacon, At, After scalar }
	Load     writtenLoad `yaml:",inline"`
}

type writtenBeacon struct {
	Name              scalar
	Channels, Links   []scalar
	Inbound, Outbound []map[string]any
}

type writtenSender struct {
	Beacon, To, Kind scalar
	Payload          any
	Payloads         []any
	Load             writtenLoad `yaml:",inline"`
}

type writtenLoad struct {
	Count, Rate, Duration scalar
	HopLimit              scalar `yaml:"hop_limit"`
	FanoutBudget          scalar `yaml:"fanout_budget"`
}

func (s *Scenario) readScenario(text string, directed bool, seed uint64) error {
	file, err := parser.ParseBytes([]byte(text), 0)
	if err != nil {
		return lined(err)
	}
	r := &reader{Scenario: s, channels: map[string]int{}}
	for _, document := range file.Docs {
		if body := document.Body; body != nil && r.root != nil {
			return atLine(body.GetToken().Position.Line, "a file holds one scenario, and this starts another")
		} else if body != nil && body.GetToken().Value != "%" {
			r.root = body
		}
	}
	if r.root == nil {
		return errors.New("there is no scenario in it")
	}
	if tags := ast.Filter(ast.TagType, r.root); len(tags) > 0 { // the library panics at one where it expects a list
		return atLine(tags[0].GetToken().Position.Line, "a scenario has no YAML tags; put quotes around text that starts with !")
	}
	var written writtenScenario
	if err := yaml.NodeToValue(r.root, &written, yaml.DisallowUnknownField()); err != nil {
		return lined(err)
	}
	if r.graph(&written, directed || written.Directed, seed); r.err != nil {
		return r.err
	}
	r.beacons(written.Beacons)
	s.Load = r.load(written.Load)
	for i, sender := range written.Senders {
		r.sender(fmt.Sprintf("senders[%d]", i), sender)
	}
	for i, item := range written.Suspend {
		path := fmt.Sprintf("suspend[%d]", i)
		if (item.At.line == 0) == (item.After.line == 0) {
			r.failAt(path, "a suspension needs either at, a time, or after, a number of pulses")
		}
		s.Suspensions = append(s.Suspensions, Suspension{r.beacon(path, item.Beacon), r.whole("after", item.After, 0), r.duration("at", item.At)})
	}
	return r.err
}

// graph declares every beacon: the shape's, then the listed ones, then those that only an edge names.
func (r *reader) graph(written *writtenScenario, directed bool, seed uint64) {
	r.shape(written, directed, seed)
	listed := map[string]bool{}
	for i, beacon := range written.Beacons {
		if name := beacon.Name.text; name == "" || listed[name] {
			r.failAt(fmt.Sprintf("beacons[%d]", i), "a beacon needs a name of its own, and this has %.64q", name)
		}
		listed[beacon.Name.text] = true
		r.add(beacon.Name.text)
	}
	for i, edge := range written.Edges {
		if len(edge) != 2 || edge[0].text == "" || edge[1].text == "" {
			r.failAt(fmt.Sprintf("edges[%d]", i), "an edge is two names, as in [a, b]")
			return
		}
		r.join(r.add(edge[0].text), r.add(edge[1].text), directed)
	}
	r.err = cmp.Or(r.err, r.settle())
}

func (r *reader) shape(w *writtenScenario, directed bool, seed uint64) {
	shape := Shape{
		Size: orZero(r.whole("size", w.Size, 2)), Branching: r.whole("branching", w.Branching, 1), Columns: r.whole("columns", w.Columns, 1),
		Degree: r.whole("degree", w.Degree, 0), Probability: r.number("probability", w.Probability, 0),
		Rewire: r.number("rewire", w.Rewire, 0), Attach: r.whole("attach", w.Attach, 1),
	}
	if w.Shape.line == 0 {
		if line := cmp.Or(w.Size, w.Branching, w.Columns, w.Degree, w.Probability, w.Rewire, w.Attach).line; line > 0 {
			r.fail(line, "this is a shape's parameter, and the scenario names no shape")
		}
		return
	}
	var err error
	shape.Size = cmp.Or(shape.Size, DefaultSize)
	shape.Name, err = ShapeName(w.Shape.text)
	if err = cmp.Or(err, shape.CheckUse(shape.Name)); err == nil && r.err == nil {
		err = r.drawShape(shape, directed, seed)
	}
	if err != nil {
		r.fail(w.Shape.line, "%w", err)
	}
}

func (r *reader) beacons(written []writtenBeacon) {
	joins := make([][]scalar, len(r.Names))
	for _, beacon := range written {
		joins[r.numbers[beacon.Name.text]] = beacon.Channels
	}
	for number, names := range joins {
		for _, name := range names {
			channel, known := r.channels[strings.ToLower(name.text)]
			if !known {
				channel = len(r.Channels)
				r.channels[strings.ToLower(name.text)], r.Channels = channel, append(r.Channels, nil)
			}
			if members := r.Channels[channel]; !known || members[len(members)-1] != number {
				r.Channels[channel] = append(members, number)
			}
		}
	}
	r.Beacons = map[int]Beacon{}
	for i, w := range written {
		path, number := fmt.Sprintf("beacons[%d]", i), r.numbers[w.Name.text]
		beacon := Beacon{Inbound: r.steps(path, "inbound", w.Inbound), Outbound: r.steps(path, "outbound", w.Outbound)}
		for _, link := range w.Links {
			beacon.Links = append(beacon.Links, r.beacon(path+".links", link))
		}
		if len(w.Inbound) >= MaxSteps && len(r.Out[number]) > 0 {
			r.failAt(path+".inbound", "a beacon has at most %d steps, and its edges need one", MaxSteps)
		}
		if r.arcs += len(r.forwards(beacon.Inbound)); r.tooLarge() {
			r.failAt(path, "%w", errTooLarge)
		}
		r.Beacons[number] = beacon
	}
}

// defaults are the limits of the node that the lab starts.
var defaults, _ = protocol.NewLimits(protocol.Swarm)

// steps has the node's own compiler judge a list, here where a mistake still has a line.
func (r *reader) steps(path, list string, written []map[string]any) (steps []Step) {
	var judged []map[string]any
	for i, fields := range written {
		step, standIn := Step{Fields: fields}, maps.Clone(fields)
		if to, ok := fields["to"].(string); ok && fields["op"] == "forward" {
			step.To, standIn["to"] = r.target(fmt.Sprintf("%s.%s[%d].to", path, list, i), to), "beacon:any"
		}
		steps, judged = append(steps, step), append(judged, standIn)
	}
	raw, err := canon.Of(map[string]any{list: judged})
	if err == nil {
		_, err = processor.Compile(raw, defaults)
	}
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		r.failAt(path+strings.TrimPrefix(refusal.Detail.Path, "processors"), "%s", strings.TrimPrefix(refusal.Message, "processors."))
	} else if err != nil {
		r.failAt(path+"."+list, "these steps are not JSON: %w", err)
	}
	return steps
}

func (r *reader) sender(path string, w writtenSender) {
	sender := Sender{Beacon: r.beacon(path, w.Beacon), Kind: w.Kind.text, Load: r.load(w.Load)}
	if w.To.line > 0 && w.To.text != "*" {
		sender.To = r.target(path+".to", w.To.text)
	}
	if w.Payload != nil {
		if w.Payloads != nil {
			r.failAt(path+".payload", "a sender has payload or payloads, not both")
		}
		w.Payloads = []any{w.Payload}
	}
	for _, payload := range w.Payloads {
		raw, err := json.Marshal(payload, json.Deterministic(true))
		if err != nil {
			r.failAt(path, "a payload is not JSON: %w", err)
		}
		sender.Payloads = append(sender.Payloads, raw)
	}
	r.Senders = append(r.Senders, sender)
}

func (r *reader) load(w writtenLoad) Load {
	if w.Count.line > 0 && w.Duration.line > 0 {
		r.fail(w.Duration.line, "give count or duration, not both")
	}
	return Load{
		Count: orZero(r.whole("count", w.Count, 1)), Rate: orZero(r.number("rate", w.Rate, 0.001)), Duration: r.duration("duration", w.Duration),
		HopLimit: r.whole("hop_limit", w.HopLimit, 0), FanoutBudget: r.whole("fanout_budget", w.FanoutBudget, 0),
	}
}
