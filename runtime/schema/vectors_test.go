package schema

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/canon"
)

const vectors = "../../../shared/vectors/json-schema-draft7"

type vectorGroup struct {
	Description string
	Schema      json.RawMessage
	Tests       []struct {
		Description string
		Data        json.RawMessage
		Valid       bool
	}
}

func TestDraft7Vectors(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(vectors, "*.json"))
	if len(files) == 0 {
		if os.Getenv("CI") == "true" {
			t.Fatalf("the JSON Schema test suite is not in %s", vectors)
		}
		t.Skipf("the JSON Schema test suite is not in %s", vectors)
	}
	judged, refused := 0, 0
	for _, file := range files {
		var groups []vectorGroup
		data, err := os.ReadFile(file)
		if err := errors.Join(err, json.Unmarshal(data, &groups)); err != nil {
			t.Fatal(err)
		}
		for _, group := range groups {
			if runGroup(t, filepath.Base(file)+": "+group.Description, group) {
				judged += len(group.Tests)
			} else {
				refused += len(group.Tests)
			}
		}
	}
	t.Logf("%d cases judged, %d refused for a forbidden feature", judged, refused)
}

// runGroup reports whether the group's schema compiled.
func runGroup(t *testing.T, name string, group vectorGroup) bool {
	raw := canonical(t, string(group.Schema))
	s, err := Compile(raw, defaults)
	if err != nil {
		if refused, ok := errors.AsType[*Error](err); !ok || !isForbidden(raw, jsontext.Pointer(refused.Path)) {
			t.Errorf("%s: %v", name, err)
		}
		return false
	}
	for _, c := range group.Tests {
		if failures := s.Validate(canonical(t, string(c.Data))); (failures == nil) != c.Valid {
			t.Errorf("%s: %s: want valid=%t, got %v", name, c.Description, c.Valid, failures)
		}
	}
	return true
}

// isForbidden reports whether path leads to a keyword that the protocol forbids, and not to a name like one.
func isForbidden(value []byte, path jsontext.Pointer) bool {
	isName, nextIsName := false, false
	for token := range path.Tokens() {
		isName = nextIsName
		nextIsName = !isName && (token == "properties" || token == "definitions" || token == "dependencies")
		value = childOf(value, token)
	}
	if value == nil || isName {
		return false
	}
	switch path.LastToken() {
	case "pattern", "patternProperties":
		return true
	case "$id":
		return path != "/$id"
	case "$ref":
		ref, _ := canon.Text(value)
		return ref != "#" && !strings.HasPrefix(ref, "#/")
	}
	return false
}

func childOf(value []byte, token string) []byte {
	position := 0
	for element := range canon.Elements(value) {
		if strconv.Itoa(position) == token {
			return element
		}
		position++
	}
	return canon.Member(value, token)
}
