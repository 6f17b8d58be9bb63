package remoting

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"beacon/actors/round"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
	"beacon/runtime/system"
)

// A change travels as its route, each step in JSON. The steps that are pointers come back, with their results.

// faithful keeps nil apart from null and from empty, and lets a refusal quote a caller's bytes.
var faithful = json.JoinOptions(json.OmitZeroStructFields(true), jsontext.AllowInvalidUTF8(true))

// nameOf is the same for a type and a pointer to it.
func nameOf(step any) string {
	t := reflect.TypeOf(step)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.String()
}

func isPointer(step any) bool { return reflect.TypeOf(step).Kind() == reflect.Pointer }

func encodeChange(c *round.Change) ([]byte, error) {
	body := store.AppendWrites(nil, c.Batch.Writes)
	for _, stop := range c.Route() {
		step, err := json.Marshal(stop.Step, faithful)
		if err != nil {
			return nil, err
		}
		body = store.AppendField(store.AppendNumbers(store.AppendTexts(body, stop.At.Kind, stop.At.Key, nameOf(stop.Step)), store.Bit(isPointer(stop.Step))), step)
	}
	return body, nil
}

func (r *reader) change(known map[string]reflect.Type) (*round.Change, error) {
	c := new(round.Change)
	c.Write(r.Writes()...)
	for len(r.Rest) > 0 {
		at, name, pointer := system.Name{Kind: r.text(), Key: r.text()}, r.text(), r.Number() == 1
		t := known[name]
		if t == nil {
			return nil, fmt.Errorf("the leader knows no step %s; it may run an older version", name)
		} else if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		step := reflect.New(t)
		if err := json.Unmarshal(r.Bytes(), step.Interface(), faithful); err != nil {
			return nil, err
		}
		if !pointer {
			step = step.Elem()
		}
		c.Then(at, step.Interface())
	}
	return c, r.Err
}

func encodeSteps(route []round.Stop) (body []byte, err error) {
	for _, stop := range route {
		if isPointer(stop.Step) {
			step, failure := json.Marshal(stop.Step, faithful)
			body, err = store.AppendField(body, step), cmp.Or(err, failure)
		}
	}
	return body, err
}

// steps writes the leader's steps into a change's own. A pointer inside one still leads to the same place.
func (r *reader) steps(c *round.Change) error {
	for _, stop := range c.Route() {
		if isPointer(stop.Step) && len(r.Rest) > 0 {
			if err := json.Unmarshal(r.Bytes(), stop.Step, faithful); err != nil {
				return err
			}
		}
	}
	return r.Err
}

// appendRefusal appends an error, which may be nil. One that is no refusal is the leader's own fault.
func appendRefusal(dst []byte, err error) []byte {
	if err == nil {
		return append(dst, 0)
	}
	refusal, ok := errors.AsType[*protocol.Error](err)
	if !ok {
		slog.Error("another node's request failed", "cause", err)
		refusal = protocol.Retry("the leader could not carry out the request")
	}
	encoded, _ := json.Marshal(refusal, faithful) // texts and numbers
	return store.AppendField(dst, encoded)
}

func (r *reader) refusal() error {
	encoded := r.Bytes()
	if len(encoded) == 0 {
		return r.Err
	}
	refusal := new(protocol.Error)
	if err := json.Unmarshal(encoded, refusal, faithful); err != nil {
		return err
	}
	return refusal
}
