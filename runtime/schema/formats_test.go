package schema

import (
	"strings"
	"testing"

	"beacon/runtime/canon"
)

// formatSamples lists first the shortest string of each format, which is the costliest to fill a payload with.
var formatSamples = map[string]struct{ good, bad []string }{
	"date-time": {
		[]string{"2024-02-29T12:00:00Z", "2024-02-29t12:00:00.123456789012z", "2016-12-31T15:59:60-08:00"},
		[]string{"2023-02-29T12:00:00Z", "2024-01-01T12:00:00", "2024-01-01T1:00:00.5Z", "2024-01-01T12:00:00,5Z",
			"2024-01-01T12:00:00.Z", "2024-01-01T12:00:60Z", "2024-01-01T12:00:00+24:00"},
	},
	"date": {[]string{"2024-02-29"}, []string{"", "2024-13-01", "2024-1-01", "2024-01-01T00:00:00Z"}},
	"time": {[]string{"08:30:00Z", "00:59:60.5+01:00"}, []string{"08:30:00", "24:00:00Z", "23:59:60+01:00"}},
	"email": {
		[]string{"a@b", "first.last+tag@mail.test", `"a b"@c.test`, "a@[192.0.2.1]"},
		[]string{"a", "@b", "a@", "A <a@b.test>", "a@b.test (c)", " a@b", "a..b@c", "é@b.test", `"a" <b@c>`},
	},
	"idn-email":    {[]string{"é@b", "é@bü-cher.test"}, []string{"é", "É <é@b.test>"}},
	"hostname":     {[]string{"a", "a-1.test"}, []string{"", "-a", "a-", "a..b", "a_b", "é.test", strings.Repeat("a", 64)}},
	"idn-hostname": {[]string{"é", "bü-cher.test"}, []string{"a b", "\u0301a"}},
	"ipv4":         {[]string{"0.0.0.0"}, []string{"192.0.2", "192.0.2.256", "192.0.2.01", "::ffff:192.0.2.1"}},
	"ipv6":         {[]string{"::", "2001:db8::1", "::ffff:192.0.2.1"}, []string{"192.0.2.1", "1::2::3", "fe80::1%eth0"}},
	"uri": {
		[]string{"a:", "https://a.test:8/b%20c?d=e#f", "urn:a:b"},
		[]string{"/a:b", "//a.test", "https://a.test/b c", "https://a.test/é", "a:b?%2", "https://a.test:b/"},
	},
	"uri-reference":         {[]string{"a", "", "../a#b"}, []string{`a\b`, "#a#b", "é"}},
	"iri":                   {[]string{"a:", "https://é.test/ü"}, []string{"é", "a:<é>"}},
	"iri-reference":         {[]string{"é", "/ü"}, []string{"é ü"}},
	"uri-template":          {[]string{"{a}", "https://a.test:{port}/{+b}{?c,d*}"}, []string{"{a", "a}", "{}", "{{a}}"}},
	"json-pointer":          {[]string{"/", "", "/a~0~1/0"}, []string{"a", "/~", "/~2"}},
	"relative-json-pointer": {[]string{"0", "10/a", "1#"}, []string{"", "/a", "+1", "01", "0##"}},
	"regex": {
		[]string{"a", `^(?:a|[)\]])+?\($`, `(?<=a)(?<b>c)\1{2,}`},
		[]string{"(a", "a)", "[a", "*a", "a**", `a\`, "(?i)a"},
	},
}

func TestFormats(t *testing.T) {
	for _, f := range formats {
		s, samples := compiled(t, `{"format":"`+f.name+`"}`), formatSamples[f.name]
		if len(samples.good) == 0 || len(samples.bad) == 0 {
			t.Errorf("%s has no samples", f.name)
		}
		for _, text := range samples.good {
			if s.Validate(canon.AppendString(nil, text)) != nil {
				t.Errorf("%s refuses %q", f.name, text)
			}
		}
		for _, text := range samples.bad {
			if s.Validate(canon.AppendString(nil, text)) == nil {
				t.Errorf("%s allows %q", f.name, text)
			}
		}
	}
}
