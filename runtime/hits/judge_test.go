package hits

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/runtime/protocol"
)

const noon = protocol.Time(1_798_891_200_000) // on 2027-01-02

var limits, _ = protocol.NewLimits(protocol.Public)

func evidence(ranges map[string]string) *Evidence {
	e := &Evidence{Table: NewTable(), Ranges: map[*Provider]Ranges{}}
	for provider, network := range ranges {
		e.Ranges[e.Provider(provider)] = Ranges{netip.MustParsePrefix(network)}
	}
	return e
}

func TestClassificationAndVerificationRuleByRule(t *testing.T) {
	e := evidence(map[string]string{"OpenAI": "192.0.2.0/26", "Perplexity": "192.0.2.64/26", Datacentre: "192.0.2.128/26"})
	const (
		openAI, datacentre, home = `,"ip":"192.0.2.1"`, `,"ip":"192.0.2.129"`, `,"ip":"192.0.2.200"`
		markdown, browser        = `,"askedForMarkdown":true`, `,"askedForMarkdown":true,"fromBrowser":true`
	)
	for _, c := range [][3]string{
		{"x applebot-EXTENDED/1 Applebot", "", "{Apple Applebot-Extended training} unverified"},
		{"Googlebot/2.1", openAI, ""},
		{"axios/1.8.4", markdown + home, "{Unidentified axios markdown_client} unverified"},
		{"python-httpx 1", markdown + openAI, "{OpenAI python-httpx markdown_client} verified"},
		{"(odd)", markdown + datacentre, "{Unidentified Unidentified client markdown_client} unverified"},
		{"Mozilla/5.0", browser + home, ""},
		{"Mozilla/5.0", browser + datacentre, "{Unidentified Automated browser markdown_client} unverified"},
		{"Mozilla/5.0", browser + openAI, "{OpenAI Automated browser markdown_client} verified"},
		{"node", browser + `,"headers":{"sec-fetch-mode":"cors"}`, "{Unidentified node markdown_client} unverified"},
		{"Mozilla/5.0", markdown + `,"headers":{"sec-fetch-mode":"a","sec-fetch-dest":"b","sec-fetch-site":"c"}`, ""},
		{"GPTBot", openAI, "{OpenAI GPTBot training} verified"},
		{"GPTBot", `,"ip":"192.0.2"`, "{OpenAI GPTBot training} unverified"},
		{"GPTBot", home, "{OpenAI GPTBot training} spoofed_suspected"},
		{"ClaudeBot", openAI, "{Anthropic ClaudeBot training} spoofed_suspected"},
		{"ClaudeBot", datacentre, "{Anthropic ClaudeBot training} unverified"},
		{"PerplexityBot", home, "{Perplexity PerplexityBot search_index} unverified"},
		{"PerplexityBot", openAI, "{Perplexity PerplexityBot search_index} spoofed_suspected"},
	} {
		b, err := ParseBatch(fmt.Appendf(nil, `{"host":"a","hits":[{"path":"/","userAgent":%q%s}]}`, c[0], c[1]), noon, limits)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if hit, _, recognized := (&Judge{Evidence: e}).Decide(&b.Claims[0]); recognized {
			got = fmt.Sprint(hit.Client, " ", hit.State)
		}
		if got != c[2] {
			t.Errorf("%s%s is %q, not %q", c[0], c[1], got, c[2])
		}
	}
}

func TestATimeCountsOnlyWithin24Hours(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"2027-01-01T12:00:00.000Z": -24 * time.Hour, "2027-01-01T11:59:59.999Z": 0, "2027-01-03T12:00:00Z": 24 * time.Hour,
		"2027-01-03T12:00:00.001Z": 0, "2027-01-02T12:00:00+0100": -time.Hour, "2027-01-02 13:00:00": time.Hour, "yesterday": 0,
	} {
		if got := When(text, noon); got != noon.Add(want) {
			t.Errorf("%s gives %s", text, got)
		}
	}
}

func TestHostsAreCountedUnderOneName(t *testing.T) {
	for host, want := range map[string]string{
		" HTTPS://WWW.Example.com:8443/a ": "example.com", "example.com.": "example.com", "www.www.a.org": "www.a.org",
		"bücher.example": "xn--bcher-kva.example", "[::1]:3000": "::1", "a b": "", "a\x00b": "", "*.a.org": "",
	} {
		if got, ok := SiteOf(host); ok != (want != "") || ok && got != want {
			t.Errorf("%q gives %q, %t", host, got, ok)
		}
	}
}

func TestTheOperatorsTableMovesAnAgentAndKeepsTheRest(t *testing.T) {
	table := NewTable()
	if err := table.Extend([]byte(`{"openai": {"search_index": ["gptbot"], "reverse_dns": ["*.OpenAI.com"]}}`)); err != nil {
		t.Fatal(err)
	}
	moved, kept := table.match("GPTBot"), table.match("ChatGPT-User")
	if moved.Category != "search_index" || moved.provider != kept.provider || len(kept.provider.Lists) == 0 || !kept.provider.Claims("a.openai.com.") {
		t.Errorf("got %+v of %+v", moved, kept.provider)
	}
	if table.Extend([]byte(`Acme: {training: [""]}`)) == nil {
		t.Error("an empty name would match every visitor")
	}
}

func FuzzBatch(f *testing.F) {
	f.Add(`{"host":"a","hits":[null,{"path":"/\ud800","userAgent":"GPTBot","ip":"::1","headers":{"a":1}}]}`)
	f.Add(`{"host":"a","hits":[{"path":"/","userAgent":"GPTBot","signature":"s=:AA==:","signatureAgent":"k=\"https://a\"",` +
		`"signatureInput":"s=(\"@path\" \"signature-agent\";key=\"k\");created=1;a=@1;b=%\"c\""}]}`)
	e := evidence(nil)
	f.Fuzz(func(t *testing.T, body string) {
		b, err := ParseBatch([]byte(body), noon, limits)
		if err != nil {
			return
		}
		for i := range b.Claims {
			hit, _, _ := (&Judge{Evidence: e}).Decide(&b.Claims[i])
			if _, err := json.Marshal(hit); err != nil {
				t.Error(err)
			}
		}
	})
}
