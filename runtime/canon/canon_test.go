package canon_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"beacon/runtime/canon"
)

// plain is the twin: the library's canonical form, with the two refusals that the library lacks.
func plain(src []byte) ([]byte, error) {
	tokens := jsontext.NewDecoder(bytes.NewReader(src))
	for {
		token, err := tokens.ReadToken()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if tokens.StackDepth() > canon.MaxDepth {
			return nil, errors.New("too deep")
		}
		if token.Kind() == '0' {
			if _, err := strconv.ParseFloat(token.String(), 64); err != nil {
				return nil, err
			}
		}
	}
	value := jsontext.Value(slices.Clone(src))
	err := value.Canonicalize(jsontext.CanonicalizeRawInts(false))
	return value, err
}

// rebuilt takes a canonical value apart with the walkers and puts it together again.
func rebuilt(v []byte) string {
	var parts []string
	for name, value := range canon.Members(v) {
		parts = append(parts, string(canon.AppendString(nil, string(name)))+":"+rebuilt(value))
	}
	for element := range canon.Elements(v) {
		parts = append(parts, rebuilt(element))
	}
	if canon.IsObject(v) || canon.IsArray(v) {
		return string(v[0]) + strings.Join(parts, ",") + string(v[len(v)-1])
	}
	if text, ok := canon.Text(v); ok {
		return string(canon.AppendString(nil, text))
	}
	return string(v)
}

func agree(t interface{ Fatalf(string, ...any) }, src []byte) {
	got, err := canon.Append(nil, src)
	want, wantErr := plain(src)
	if (err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(got, want) {
		t.Fatalf("%q: got %q, %v; the twin gives %q, %v", src, got, err, want, wantErr)
	}
	object, elements, splitErr := canon.Split(src, "a")
	if err == nil && len(elements) > 0 {
		var members []string
		for name, value := range canon.Members(object) {
			if string(name) == "a" {
				value = slices.Concat(value[:1], bytes.Join(elements, []byte(",")), value[1:])
			}
			members = append(members, string(canon.AppendString(nil, string(name)))+":"+string(value))
		}
		object = []byte("{" + strings.Join(members, ",") + "}")
	}
	if (splitErr == nil) != (err == nil) || err == nil && !bytes.Equal(object, got) {
		t.Fatalf("%q: split and joined it is %q, %v", src, object, splitErr)
	}
	if err == nil && rebuilt(got) != string(got) {
		t.Fatalf("the walkers read %q as %q", got, rebuilt(got))
	}
}

var (
	space   = rapid.SampledFrom([]string{"", "", "", " ", "\r\n\t"})
	numbers = rapid.StringMatching(`-?(0|[1-9][0-9]{0,22})(\.0{0,8}[0-9]{1,18})?([eE][+-]?[0-9]{1,3})?`)
	texts   = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
		"a", "b", "1", "long plain run ", "é", "\uFB33", "😀", "\u2028", "\x7f", ",", "]", "}", "[{", "|_~", "ݻܢ",
		`\"`, `\\`, `\/`, `\n`, `\u0061`, `\u001F`, `\u000a`, `\ud83d\ude00`, `\uFB33`,
	}), 0, 4), func(parts []string) string { return `"` + strings.Join(parts, "") + `"` })
)

func document(t *rapid.T, depth int) string {
	kind := rapid.IntRange(0, min(2+2*depth, 5)).Draw(t, "kind")
	switch kind {
	case 0:
		return numbers.Draw(t, "number")
	case 1:
		return texts.Draw(t, "text")
	case 2:
		return rapid.SampledFrom([]string{"true", "false", "null"}).Draw(t, "word")
	}
	parts := make([]string, rapid.IntRange(0, 5).Draw(t, "size"))
	for i := range parts {
		parts[i] = space.Draw(t, "space") + document(t, depth-1) + space.Draw(t, "space")
		if kind > 3 {
			parts[i] = texts.Draw(t, "key") + ":" + parts[i]
		}
	}
	if kind > 3 {
		return "{" + strings.Join(parts, ",") + "}"
	}
	return "[" + strings.Join(parts, ",") + "]"
}

func TestAppendAgreesWithThePlainTwin(t *testing.T) {
	documents := rapid.Custom(func(t *rapid.T) []byte {
		src := []byte(document(t, 3))
		if rapid.IntRange(0, 3).Draw(t, "damage") == 3 {
			src[rapid.IntRange(0, len(src)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		}
		return src
	})
	for seed := range 20_000 {
		agree(t, documents.Example(seed))
	}
}

func FuzzAppend(f *testing.F) {
	for _, seed := range []string{`{"b":[1.50,-0],"a":"\u00e9"}`, `{"z":1.0,"a":[{"y":1e20,"x":[2]}, 1e20, 3],"0":4}`, `"\`, `0.000001`, `0.0000001`, `1e`, "\"\xff\""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, src []byte) { agree(t, src) })
}

func TestCanonicalForms(t *testing.T) {
	for src, want := range map[string]string{
		`{"b":1, "a":{"d":2,"c":3}}`:         `{"a":{"c":3,"d":2},"b":1}`,
		`[1.0, -0, -0.0, 1e2, 1e21, 1.5e-7]`: `[1,0,0,100,1e+21,1.5e-7]`,
		`1767225600123456789`:                `1767225600123456789`,
		`{"\uFB33":1,"😀":2,"10":3,"9":4}`:    "{\"10\":3,\"9\":4,\"😀\":2,\"\uFB33\":1}",
		`"\u2028\/<\u001f"`:                  "\"\u2028/<\\u001f\"",
	} {
		if got, err := canon.Append(nil, []byte(src)); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", src, got, err, want)
		}
	}
}

func TestRefusalsNameThePlace(t *testing.T) {
	for src, want := range map[string]string{
		`{"a":{"x":1,"\u0078":2}}`: `duplicate key at "/a/x"`,
		"{\"a\":[0,\"\xff\"]}":     `invalid UTF-8 at "/a/1"`,
		`{"n":1e999}`:              `float's range at "/n"`,
		strings.Repeat("9", 400):   `float's range`,
		`{"s":"\ud800"}`:           `lone surrogate in a string at "/s"`,
		strings.Repeat("[", 65):    `past 64 levels`,
		`{"a":1} x`:                `more text follows`,
		``:                         `ends too early`,
	} {
		if _, err := canon.Append(nil, []byte(src)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", src, err, want)
		}
	}
	agree(t, []byte(strings.Repeat("[", 64)+strings.Repeat("]", 64)))
}

func BenchmarkAppend(b *testing.B) {
	src := fmt.Appendf(nil, `{"to":"channel:alpha","kind":"reading","payload":{"value":21.5,"n":7,"note":%q}}`, strings.Repeat("x", 220))
	b.Run("tuned", func(b *testing.B) {
		out := make([]byte, 0, len(src))
		for b.Loop() {
			_, _ = canon.Append(out, src)
		}
	})
	b.Run("library", func(b *testing.B) {
		for b.Loop() {
			value := jsontext.Value(slices.Clone(src))
			_ = value.Canonicalize(jsontext.CanonicalizeRawInts(false))
		}
	})
}
