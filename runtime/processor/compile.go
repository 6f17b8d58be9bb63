package processor

import (
	"bytes"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

// Compile checks a beacon's processors, given as canonical JSON. Nil or null gives an empty Program. The error is a
// *protocol.Error with the code bad_processor, which names the first step and field at fault.
func Compile(raw []byte, limits *protocol.Limits) (*Program, error) {
	if canon.IsNull(raw) {
		return &Program{}, nil
	}
	c := &compiler{limits: limits}
	root := field{compiler: c, name: "processors", raw: raw}
	if !root.within(protocol.ProcessorBytes, len(raw)) {
		return nil, c.err
	}
	root.raw = bytes.Clone(raw) // steps keep slices of it
	root.only("inbound", "outbound")
	program := &Program{Inbound: compileChain(root.member("inbound")), Outbound: compileChain(root.member("outbound"))}
	if c.err != nil {
		return nil, c.err
	}
	return program, nil
}

// compiler keeps the first refusal, so that a step can read all its fields and leave the checking to Compile.
type compiler struct {
	limits *protocol.Limits
	err    *protocol.Error
	chain  chainTotals
}

// chainTotals describes the chain being compiled, so far.
type chainTotals struct {
	outbound bool
	memories int // steps that keep state
	tags     int
	searches int // contains conditions
}

// nextMemory gives a step its place in the State.
func (c *compiler) nextMemory() int {
	c.chain.memories++
	return c.chain.memories - 1
}

func compileChain(f field) Chain {
	if f.unset() {
		return nil
	}
	if !canon.IsArray(f.raw) {
		f.refuse("must be an array of steps")
	}
	f.chain = chainTotals{outbound: f.name == "outbound"}
	var chain Chain
	for item := range f.items() {
		if item.within(protocol.ProcessorSteps, len(chain)+1) {
			chain = append(chain, compileStep(item))
		}
	}
	return chain
}

func compileStep(f field) step {
	if !canon.IsObject(f.raw) {
		f.refuse("must be an object with an op")
		return nil
	}
	op := f.member("op")
	switch name := op.text(); name {
	case "filter":
		return compileFilter(f)
	case "pick":
		return compilePick(f)
	case "rename":
		return compileRename(f)
	case "set":
		return compileSet(f)
	case "tag":
		return compileTag(f)
	case "throttle":
		return compileThrottle(f)
	case "window":
		return compileWindow(f)
	case "phase-align":
		return compilePhaseAlign(f)
	case "forward":
		return compileForward(f)
	case "echo":
		return compileEcho(f)
	default:
		refusal := op.refusal("must be one of filter, pick, rename, set, tag, throttle, window, phase-align, forward, echo, not %.64q", name)
		refusal.Hint = "To ask for a new op, POST /v1/proposals with the category processor-op."
		f.record(refusal)
		return nil
	}
}
