package beacon

import (
	"errors"

	"beacon/actors/wave"
	"beacon/runtime/processor"
	"beacon/runtime/protocol"
	"beacon/runtime/schema"
)

// Check refuses a schema or processors that a beacon could not run within the limits. Either may be nil. The gateway
// calls it, so that a round is not kept waiting for a refusal.
func Check(signalSchema, processors []byte, limits *protocol.Limits) error {
	if _, err := compileSchema(signalSchema, limits); err != nil {
		return err
	}
	_, err := processor.Compile(processors, limits)
	return err
}

// compile applies no limits: what was accepted once keeps working if the operator lowers them.
func compile(b *protocol.Beacon) (s state, err error) {
	none := new(protocol.Limits)
	s.profile = &wave.Profile{Beacon: b}
	if s.profile.Schema, err = compileSchema(b.SignalSchema, none); err != nil {
		return s, err
	}
	if s.program, err = processor.Compile(b.Processors, none); err != nil {
		return s, err
	}
	s.profile.Stepped = len(s.program.Inbound) > 0
	s.inbound, s.outbound = s.program.Inbound.NewState(), s.program.Outbound.NewState()
	return s, nil
}

func compileSchema(raw []byte, limits *protocol.Limits) (*schema.Schema, error) {
	if raw == nil {
		return nil, nil
	}
	compiled, err := schema.Compile(raw, schema.Limits{Bytes: limits.Get(protocol.SchemaBytes), Depth: limits.Get(protocol.SchemaDepth)})
	bad, refused := errors.AsType[*schema.Error](err)
	if !refused {
		return compiled, err
	}
	refusal := protocol.BadSchema.Errorf("signal_schema: %v", bad)
	refusal.Detail.Path, refusal.Detail.Limit = bad.Path, bad.Limit
	refusal.Hint = "Schemas are draft-07, with local references and no regular expressions. To ask for more, POST /v1/proposals."
	for _, limit := range []protocol.Limit{protocol.SchemaBytes, protocol.SchemaDepth} {
		if bad.Limit == limit.String() {
			refusal.Detail.Max, refusal.Hint = limits.Get(limit), limits.Refuse(protocol.BadSchema, limit).Hint
		}
	}
	return nil, refusal
}
