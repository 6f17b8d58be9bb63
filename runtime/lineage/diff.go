package lineage

import (
	"bytes"
	stdjson "encoding/json"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/wI2L/jsondiff"

	"beacon/runtime/canon"
)

// nothing is the snapshot before a genesis.
const nothing = "{}"

// operation is one step of an RFC 6902 patch.
type operation struct {
	Op    string         `json:"op"`
	Path  string         `json:"path"`
	Value jsontext.Value `json:"value,omitzero"`
}

// Diff returns the RFC 6902 patch from one snapshot to another, in canonical form.
func Diff(before, after []byte) (jsontext.Value, error) {
	patch, err := jsondiff.CompareJSON(before, after, jsondiff.UnmarshalFunc(keepDigits))
	if err != nil {
		return nil, err
	}
	operations := make([]operation, len(patch))
	for i, step := range patch {
		operations[i] = operation{Op: step.Type, Path: step.Path}
		if step.Type == jsondiff.OperationRemove {
			continue
		}
		if operations[i].Value, err = stdjson.Marshal(step.Value); err != nil {
			return nil, err
		}
	}
	return canon.Of(operations)
}

// keepDigits decodes without rounding, or a change to the last digit of a large integer would have no diff.
func keepDigits(document []byte, into any) error {
	decoder := stdjson.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	return decoder.Decode(into)
}
