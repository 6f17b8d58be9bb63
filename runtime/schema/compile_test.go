package schema

import (
	"strings"
	"testing"
)

func TestRefusalsNameTheirPlace(t *testing.T) {
	for text, path := range map[string]string{
		`null`:                        "",
		`{"properties":{"a/b":null}}`: "/properties/a~1b",
		`{"properties":[]}`:           "/properties",
		`{"pattern":"a"}`:             "/pattern",
		`{"definitions":{"a":{"patternProperties":{}}}}`:     "/definitions/a/patternProperties",
		`{"$ref":"#/$defs/a","$defs":{"a":{"pattern":"a"}}}`: "/$defs/a/pattern",
		`{"items":[{},{"$id":"#a"}]}`:                        "/items/1/$id",
		`{"$ref":"other.json"}`:                              "/$ref",
		`{"$ref":"#anchor"}`:                                 "/$ref",
		`{"$ref":"#/%zz"}`:                                   "/$ref",
		`{"$ref":"#/missing"}`:                               "/$ref",
		`{"$ref":7}`:                                         "/$ref",
		`{"$ref":"#/title","title":"a"}`:                     "/title",
		`{"$ref":"#"}`:                                       "",
		`{"items":{"not":{"$ref":"#/items"}}}`:               "/items",
		`{"dependencies":{"a":{"$ref":"#"}}}`:                "",
		`{"dependencies":{"a":[1]}}`:                         "/dependencies/a/0",
		`{"type":"float"}`:                                   "/type",
		`{"type":[]}`:                                        "/type",
		`{"type":["null","null"]}`:                           "/type/1",
		`{"required":true}`:                                  "/required",
		`{"required":["a","a"]}`:                             "/required/1",
		`{"enum":1}`:                                         "/enum",
		`{"anyOf":[]}`:                                       "/anyOf",
		`{"minLength":-1}`:                                   "/minLength",
		`{"maxItems":1.5}`:                                   "/maxItems",
		`{"multipleOf":0}`:                                   "/multipleOf",
		`{"exclusiveMinimum":true}`:                          "/exclusiveMinimum",
		`{"uniqueItems":1}`:                                  "/uniqueItems",
		`{"format":1}`:                                       "/format",
	} {
		if got := refusal(t, text, defaults); got.Path != path || got.Limit != "" || !strings.Contains(got.Error(), got.Reason) {
			t.Errorf("%s: got %#v, want the path %q", text, got, path)
		}
	}
}

func TestWhatIsIgnored(t *testing.T) {
	for _, text := range []string{
		`{"$id":"#a","$schema":"urn:another-draft"}`,
		`{"default":{"pattern":"a","$id":"b"},"examples":[{"$ref":"elsewhere"}]}`,
		`{"format":"colour","dependentRequired":{"a":["b"]},"unevaluatedProperties":false}`,
		`{"maxProperties":1e30,"minProperties":1.0}`,
	} {
		if failures := compiled(t, text).Validate([]byte(`{"a":1}`)); failures != nil {
			t.Errorf("%s: %v", text, failures)
		}
	}
}

func TestLimitsOfSizeAndDepth(t *testing.T) {
	sized := func(bytes int) string { return `{"title":"` + strings.Repeat("a", bytes-len(`{"title":""}`)) + `"}` }
	deep := func(depth int) string { return nested(`{"properties":{"a":`, `{}`, `}}`, depth) }
	for _, c := range []struct{ limit, within, beyond string }{
		{"schema_bytes", sized(16384), sized(16385)},
		{"schema_depth", deep(12), deep(13)},
	} {
		compiled(t, c.within)
		if got := refusal(t, c.beyond, defaults); got.Limit != c.limit {
			t.Errorf("got %#v, want %s", got, c.limit)
		}
		if _, err := Compile([]byte(c.beyond), Limits{}); err != nil {
			t.Errorf("without %s: %v", c.limit, err)
		}
	}
}
