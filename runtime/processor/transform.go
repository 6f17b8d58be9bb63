package processor

import (
	"slices"

	"beacon/runtime/canon"
	"beacon/runtime/protocol"
)

// pick keeps only some paths of the payload.
type pick struct{ payload node }

func compilePick(f field) *pick {
	f.only("op", "paths")
	s := &pick{}
	for item := range f.member("paths").list() {
		s.payload.graft(item.payloadPath()).ends = true
	}
	return s
}

func (s *pick) apply(r *run) {
	if s.payload.ends {
		return
	}
	// Building on the stack gives the usual small result one allocation of the right size.
	var buffer [512]byte
	kept, _ := s.payload.appendPicked(buffer[:0], r.out.Signal.Payload, 0)
	if len(kept) == 0 {
		kept = append(kept, "{}"...)
	}
	r.out.Signal.Payload = slices.Clip(slices.Concat(kept))
}

// appendPicked appends what the tree keeps of the value at doc[at], which may be nothing, and says where that value ends.
func (n *node) appendPicked(dst, doc []byte, at int) (_ []byte, end int) {
	if n.ends || !opens(doc[at]) {
		if end = endOfValue(doc, at); n.ends {
			dst = append(dst, doc[at:end]...)
		}
		return dst, end
	}
	start, c := len(dst), n.enter(doc, at)
	for child := c.next(); child != nil; child = c.next() {
		before := len(dst)
		dst = append(append(dst, ','), doc[c.entry:c.at]...)
		valueAt := len(dst)
		if dst, c.at = child.appendPicked(dst, doc, c.at); len(dst) == valueAt {
			dst = dst[:before]
		}
	}
	if end = len(doc); at > 0 {
		end = endOfContainer(doc, c.at)
	}
	if len(dst) > start {
		dst[start] = doc[at] // over the first comma
		dst = append(dst, doc[end-1])
	}
	return dst, end
}

// rename moves a value within the payload.
type rename struct{ from, to []*node }

func compileRename(f field) *rename {
	f.only("op", "from", "to")
	return &rename{from: f.member("from").payloadPath(), to: f.member("to").payloadPath()}
}

func (s *rename) apply(r *run) {
	value, rest := take(r.out.Signal.Payload, s.from)
	if value == nil {
		return
	}
	switch payload, ok := put(rest, s.to, value); {
	case !ok:
	case len(s.to) > len(s.from) && tooDeep(value, len(s.to)):
		r.dropTooLarge()
	default:
		r.grow(payload)
	}
}

// set writes a constant.
type set struct {
	path  path
	kind  string
	value []byte // nil to clear the phase
}

func compileSet(f field) *set {
	f.only("op", "path", "value")
	target, value := f.member("path"), f.member("value")
	s := &set{path: target.path(), value: value.raw}
	switch s.path.part {
	case inKind:
		s.kind = value.label()
	case inPhase:
		if phase, ok := canon.Number(value.raw); string(value.raw) == "null" {
			s.value = nil
		} else if !ok || phase < 0 || phase > 1 {
			value.refuse("must be a number from 0 to 1, or null")
		}
	case inTags:
		target.refuse("cannot be tags: add them with the op tag")
	case inPayload:
		if value.raw == nil {
			value.refuse("may be any JSON value")
		} else if tooDeep(value.raw, len(s.path.levels)) {
			value.refuse("would nest the payload past %d levels", canon.MaxDepth)
		}
	}
	return s
}

func (s *set) apply(r *run) {
	switch s.path.part {
	case inKind:
		r.out.Signal.Kind = s.kind
	case inPhase:
		r.out.Signal.Phase = s.value
	default:
		if payload, ok := put(r.out.Signal.Payload, s.path.levels, s.value); ok {
			r.grow(payload)
		}
	}
}

// tag adds the tags that a signal lacks.
type tag struct{ tags []string }

func compileTag(f field) *tag {
	f.only("op", "tags")
	s := &tag{}
	for item := range f.member("tags").list() {
		// The limit covers the whole chain, so that one hop adds no more than a sender could.
		f.chain.tags++
		item.within(protocol.Tags, f.chain.tags)
		s.tags = append(s.tags, item.label())
	}
	return s
}

func (s *tag) apply(r *run) {
	tags := slices.Clip(r.out.Signal.Tags) // so that growing it copies it
	for i, name := range s.tags {
		if !slices.Contains(tags, name) {
			tags = append(slices.Grow(tags, len(s.tags)-i), name)
		}
	}
	r.out.Signal.Tags = slices.Clip(tags)
}
