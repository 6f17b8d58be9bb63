package hits

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"beacon/tests/node"
	"beacon/tests/wire"
)

func TestAnyNodeOfAClusterTakesHits(t *testing.T) {
	t.Parallel()
	dns := serveDNS(t, map[string]string{"1.9.9.127.in-addr.arpa.": "a.crawl.amazonbot.amazon.", "a.crawl.amazonbot.amazon.": "127.9.9.1"})
	flags := append(onlineFlags(serveHTTP(t, http.NotFound), dns), "--hits-allow", "127.0.0.0/8")
	leader, others := node.Leader(t, node.StartCluster(t, 3, append(flags, hitsOn...)...)...)
	a, b := &site{Node: others[0], t: t}, &site{Node: others[1], t: t}
	a.key = a.addKey("*.example.com", "--pulses")
	b.key = a.key
	b.send(hit("/b", "Amazonbot", "ip", "127.9.9.1"))
	a.report().Want("total.hits", 1)
	a.await("verified", 1)

	leader.Kill()
	node.Leader(t, others...)
	node.AwaitReady(t, others...)
	a.send(hit("/a", gptBot, "ip", "127.9.9.1"))
	stored := b.stored()
	stored["/b"].Want("verification", "verified", "address", stored["/a"].Str("address"))
	wire.Equal(t, "pulses", wire.Pluck(wire.Connect(t, b.URL).Pulses("/v1/channels/hits.example.com"), "payload.path"), []string{"/b", "/a"})

	// The step for this batch is several times its size: each bad byte becomes three, in the block, totals and pulses.
	var large []string
	for i := range 500 {
		large = append(large, fmt.Sprintf(`{"path":"/%d%s","referrer":"%[2]s","userAgent":"GPTBot"}`, i, strings.Repeat("\xff", 2048)))
	}
	for _, s := range []*site{a, b} { // one of which follows
		var last reply
		node.Eventually(t, "a verdict", func() bool { // a starved leader may take too long over it, and a site then retries
			last = s.post(s.key, `{"host":"example.com","hits":[`+strings.Join(large, ",")+"]}")
			return last.StatusCode != http.StatusServiceUnavailable
		})
		last.expect(200).Want("accepted", 500)
	}

	b.Kill()
	a.post("unknown", "{}").refused(503, "INTERNAL_ERROR") // cut off, it cannot know that
	a.check()
}
