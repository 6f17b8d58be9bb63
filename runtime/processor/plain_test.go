package processor

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

// plainStep is the plain twin of a compiled step: it decodes everything, and remembers everything that it has seen.
type plainStep struct {
	spec   map[string]any
	held   []any
	passed []protocol.Time
}

// absent stands for a missing value, since nil is null.
type absent struct{}

func decode(raw []byte) (v any) {
	if raw == nil {
		return absent{}
	}
	d := json.NewDecoder(bytes.NewReader(raw))
	d.UseNumber()
	if err := d.Decode(&v); err != nil {
		panic(err)
	}
	return v
}

func encode(v any) []byte {
	if _, none := v.(absent); none {
		return nil
	}
	raw, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return canonical(string(raw))
}

func newPlainChain(steps string) (chain []*plainStep) {
	for _, spec := range decode(canonical(steps)).([]any) {
		chain = append(chain, &plainStep{spec: spec.(map[string]any)})
	}
	return chain
}

func runPlain(chain []*plainStep, in Input) Output {
	out := Output{Signal: in.Signal}
	for _, step := range chain {
		step.apply(in, &out)
		s, was := &out.Signal, in.Signal
		s.Transformed = was.Transformed || s.Kind != was.Kind || string(s.Phase) != string(was.Phase) ||
			string(s.Payload) != string(was.Payload)
		if out.Dropped {
			break
		}
	}
	out.Altered = show(out.Signal) != show(in.Signal)
	return out
}

func (p *plainStep) text(name, otherwise string) string {
	if text, ok := p.spec[name].(string); ok {
		return text
	}
	return otherwise
}

func (p *plainStep) number(name string) float64 { return asFloat(p.spec[name]) }

func asFloat(v any) float64 {
	f, _ := v.(json.Number).Float64()
	return f
}

func (p *plainStep) apply(in Input, out *Output) {
	s := &out.Signal
	switch p.spec["op"] {
	case "filter":
		out.Dropped = !p.admits(*s)
	case "pick":
		p.pick(s)
	case "rename":
		p.rename(in, out)
	case "set":
		p.set(in, out)
	case "tag":
		for _, name := range p.spec["tags"].([]any) {
			if !slices.Contains(s.Tags, name.(string)) {
				s.Tags = append(slices.Clone(s.Tags), name.(string))
			}
		}
	case "throttle":
		p.throttle(in.Now, out)
	case "window":
		p.window(in, out)
	case "phase-align":
		p.align(in.Now, s)
	case "forward":
		if to, _ := protocol.ParseAddress("", p.text("to", "")); !in.Private && !in.Echo {
			out.Sends = append(out.Sends, Send{To: to, Signal: *s, Generation: out.Generation})
		}
	case "echo":
		if !in.Echo {
			payload := encode(map[string]any{"echo_of": protocol.PulseID(in.Seq), "payload": decode(s.Payload)})
			reply := protocol.Signal{Kind: p.text("kind", "echo"), Payload: payload}
			out.Sends = append(out.Sends, Send{Echo: true, Signal: reply, Generation: out.Generation})
		}
	}
}

func levelsOf(path string) []string { return strings.Split(path, ".")[1:] }

func indexIn(array []any, name string) int {
	for i := range array {
		if strconv.Itoa(i) == name {
			return i
		}
	}
	return -1
}

func plainRead(s protocol.Signal, path string) any {
	v := decode(s.AppendEnvelope(nil))
	for name := range strings.SplitSeq(path, ".") {
		found := false
		switch parent := v.(type) {
		case map[string]any:
			v, found = parent[name]
		case []any:
			if i := indexIn(parent, name); i >= 0 {
				v, found = parent[i], true
			}
		}
		if !found {
			return absent{}
		}
	}
	return v
}

// plainWrite puts the value at the path, or removes what is there if the value is absent.
func plainWrite(doc any, levels []string, value any) (_ any, ok bool) {
	if len(levels) == 0 {
		return value, true
	}
	if array, isArray := doc.([]any); isArray {
		i := indexIn(array, levels[0])
		if i < 0 {
			return doc, false
		}
		array[i], ok = plainWrite(array[i], levels[1:], value)
		return slices.DeleteFunc(array, isAbsent), ok
	}
	object, isObject := doc.(map[string]any)
	if !isObject {
		object = map[string]any{}
	}
	object[levels[0]], ok = plainWrite(object[levels[0]], levels[1:], value)
	maps.DeleteFunc(object, func(_ string, v any) bool { return isAbsent(v) })
	return object, ok
}

func isAbsent(v any) bool { return v == absent{} }

func plainOrder(a, b any) (_ int, ok bool) {
	switch a := a.(type) {
	case json.Number:
		if b, ok := b.(json.Number); ok {
			x, _ := new(big.Rat).SetString(string(a))
			y, _ := new(big.Rat).SetString(string(b))
			return x.Cmp(y), true
		}
	case string:
		if b, ok := b.(string); ok {
			return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b))), true
		}
	}
	return 0, false
}

func plainHas(list, v any) bool {
	array, _ := list.([]any)
	return slices.ContainsFunc(array, func(item any) bool {
		o, ordered := plainOrder(item, v)
		return ordered && o == 0 || bytes.Equal(encode(item), encode(v))
	})
}

func (p *plainStep) admits(s protocol.Signal) bool {
	var verdicts []bool
	for _, item := range p.spec["where"].([]any) {
		c := item.(map[string]any)
		v, value := plainRead(s, c["path"].(string)), c["value"]
		o, ordered := plainOrder(v, value)
		text, isText := v.(string)
		verdicts = append(verdicts, map[any]bool{
			"eq": plainHas([]any{value}, v), "ne": !plainHas([]any{value}, v),
			"gt": ordered && o > 0, "gte": ordered && o >= 0, "lt": ordered && o < 0, "lte": ordered && o <= 0,
			"in": plainHas(value, v), "nin": !plainHas(value, v),
			"exists": !isAbsent(v), "missing": isAbsent(v),
			"contains": plainHas(v, value) || isText && ordered && strings.Contains(text, value.(string)),
		}[c["cmp"]])
	}
	if p.spec["mode"] == "any" {
		return slices.Contains(verdicts, true)
	}
	return !slices.Contains(verdicts, false)
}

func plainPick(v any, at string, paths []any) any {
	if slices.Contains(paths, any(at)) {
		return v
	}
	object, array := map[string]any{}, []any{}
	switch v := v.(type) {
	case map[string]any:
		for name, child := range v {
			if kept := plainPick(child, at+"."+name, paths); !isAbsent(kept) {
				object[name] = kept
			}
		}
	case []any:
		for i, child := range v {
			if kept := plainPick(child, at+"."+strconv.Itoa(i), paths); !isAbsent(kept) {
				array = append(array, kept)
			}
		}
	}
	switch {
	case len(array) > 0:
		return array
	case len(object) > 0 || at == "payload":
		return object
	}
	return absent{}
}

func (p *plainStep) pick(s *protocol.Signal) {
	s.Payload = encode(plainPick(decode(s.Payload), "payload", p.spec["paths"].([]any)))
}

func plainGrow(in Input, out *Output, payload any) bool {
	if raw := encode(payload); in.MaxPayload == 0 || len(raw) <= 2*in.MaxPayload+1024 {
		out.Signal.Payload = raw
		return true
	}
	out.Dropped, out.TooLarge = true, true
	return false
}

func (p *plainStep) rename(in Input, out *Output) {
	value := plainRead(out.Signal, p.text("from", ""))
	if isAbsent(value) {
		return
	}
	rest, _ := plainWrite(decode(out.Signal.Payload), levelsOf(p.text("from", "")), absent{})
	if payload, ok := plainWrite(rest, levelsOf(p.text("to", "")), value); ok {
		plainGrow(in, out, payload)
	}
}

func (p *plainStep) set(in Input, out *Output) {
	switch path, value := p.text("path", ""), p.spec["value"]; {
	case path == "kind":
		out.Signal.Kind = value.(string)
	case path == "phase" && value == nil:
		out.Signal.Phase = nil
	case path == "phase":
		out.Signal.Phase = encode(value)
	default:
		if payload, ok := plainWrite(decode(out.Signal.Payload), levelsOf(path), value); ok {
			plainGrow(in, out, payload)
		}
	}
}

func (p *plainStep) throttle(now protocol.Time, out *Output) {
	recent := 0.0
	for _, at := range p.passed {
		if float64(now-at)/1000 < p.number("per_seconds") {
			recent++
		}
	}
	if out.Dropped = recent >= p.number("max"); !out.Dropped {
		p.passed, out.StateChanged = append(p.passed, now), true
	}
}

func (p *plainStep) window(in Input, out *Output) {
	if in.Private {
		return
	}
	pass, size := p.spec["pass"] == true, int(p.number("size"))
	p.held = append(p.held, plainRead(out.Signal, p.text("field", "payload")))
	out.StateChanged = out.StateChanged || size > 1
	if len(p.held) < size {
		out.Dropped = !pass
		return
	}
	all, result := plainAggregates(p.held), map[string]any{}
	for _, name := range p.spec["aggregate"].([]any) {
		result[name.(string)] = all[name.(string)]
	}
	if p.held = nil; pass {
		plainAnnotate(&out.Signal, "window", result)
	} else if plainGrow(in, out, result) {
		out.Signal.Kind = p.text("as_kind", "aggregate")
		out.Generation++
	}
}

func plainAggregates(held []any) map[string]any {
	all := map[string]any{"count": len(held)}
	present := slices.DeleteFunc(held, isAbsent)
	if len(present) > 0 {
		all["first"], all["last"] = present[0], present[len(present)-1]
	}
	numbers := slices.DeleteFunc(present, func(v any) bool { _, ok := v.(json.Number); return !ok })
	sum := 0.0
	for _, n := range numbers {
		sum += asFloat(n)
	}
	all["sum"] = asNumber(sum)
	if len(numbers) > 0 {
		byValue := func(a, b any) int { o, _ := plainOrder(a, b); return o }
		all["min"], all["max"] = slices.MinFunc(numbers, byValue), slices.MaxFunc(numbers, byValue)
		all["avg"] = asNumber(sum / float64(len(numbers)))
	}
	return all
}

func asNumber(f float64) json.Number { return json.Number(canon.AppendNumber(nil, f)) }

func (p *plainStep) align(now protocol.Time, s *protocol.Signal) {
	period := p.number("period_ms")
	phase := math.Mod(float64(now), period) / period
	note := map[string]any{"period_ms": period, "tick": math.Floor(float64(now) / period), "phase": phase, "offset": nil}
	if s.Phase != nil {
		billionths := int64(math.Round((asFloat(decode(s.Phase)) - phase) * 1e9))
		note["offset"] = float64((billionths+1.5e9)%1e9-0.5e9) / 1e9
	}
	plainAnnotate(s, "phase_align", note)
}

func plainAnnotate(s *protocol.Signal, name string, value any) {
	annotations, _ := plainWrite(decode(s.Annotations), []string{name}, value)
	s.Annotations = encode(annotations)
}
