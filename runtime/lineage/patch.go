package lineage

import (
	stdjson "encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/canon"
)

var errNoPlace = errors.New("the operation does not fit the document")

// apply returns the canonical result of a patch that Diff made. The usual library cannot do it: it takes the key ""
// for the object that holds it, and a beacon's meta may have that key.
func apply(before, diff []byte) ([]byte, error) {
	var operations []operation
	var document any
	if err := errors.Join(json.Unmarshal(diff, &operations), keepDigits(before, &document)); err != nil {
		return nil, err
	}
	for _, o := range operations {
		var value any
		if o.Op != "remove" {
			if err := keepDigits(o.Value, &value); err != nil || o.Op != "add" && o.Op != "replace" {
				return nil, errNoPlace
			}
		}
		var fits bool
		if document, fits = edit(document, slices.Collect(jsontext.Pointer(o.Path).Tokens()), o.Op, value); !fits || !jsontext.Pointer(o.Path).IsValid() {
			return nil, errNoPlace
		}
	}
	after, err := stdjson.Marshal(document)
	if err != nil {
		return nil, err
	}
	return canon.Of(jsontext.Value(after))
}

// edit returns node with one operation applied at a path below it.
func edit(node any, path []string, op string, value any) (_ any, fits bool) {
	if len(path) == 0 {
		return value, op != "remove"
	}
	last := len(path) == 1
	switch node := node.(type) {
	case map[string]any:
		child, exists := node[path[0]]
		if last && op == "remove" {
			delete(node, path[0])
			return node, exists
		}
		node[path[0]], fits = edit(child, path[1:], op, value)
		return node, fits && (exists || last && op == "add")
	case []any:
		i, err := strconv.Atoi(path[0])
		if path[0] == "-" {
			i, err = len(node), nil
		}
		switch {
		case err != nil || i < 0 || i > len(node):
		case last && op == "add":
			return slices.Insert(node, i, value), true
		case i == len(node):
		case last && op == "remove":
			return slices.Delete(node, i, i+1), true
		default:
			node[i], fits = edit(node[i], path[1:], op, value)
		}
		return node, fits
	}
	return node, false
}
