package main

import (
	"fmt"
	"math/rand/v2"

	"beacon/runtime/protocol"
)

const (
	site  = "example.com"
	paths = 10_000
)

var agents = []string{
	"GPTBot", "ChatGPT-User", "OAI-SearchBot", "ClaudeBot", "Claude-User", "PerplexityBot", "GoogleOther", "Applebot",
	"Amazonbot", "Meta-ExternalAgent", "Bytespider", "CCBot",
}

// body returns a batch in which every hit is a crawler's, with a random path and an address of its own. That is the
// costly case: nothing is skipped, and few hits share a counter or a hash.
func body(random *rand.Rand, hits int, at protocol.Time) []byte {
	text := []byte(`{"host":"` + site + `","hits":[`)
	for range hits {
		text = fmt.Appendf(text, `{"path":"/articles/a-title-of-usual-length-%d",`+
			`"userAgent":"Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; %s/1.2; +https://example.org/bot)",`+
			`"ip":"198.18.%d.%d","format":"html","statusCode":200,"occurredAt":"%s"},`,
			random.IntN(paths), agents[random.IntN(len(agents))], random.IntN(256), random.IntN(256), at)
	}
	return append(text[:len(text)-1], "]}"...)
}

// openAIRanges covers half of those addresses.
func openAIRanges() (list []byte) {
	for i := range 256 {
		list = fmt.Appendf(list, "198.18.%d.0/25\n", i)
	}
	return list
}
