package hits

import (
	"os"
	"testing"

	"beacon/runtime/hits"
	"beacon/runtime/protocol"
	"beacon/tests/node"
	"beacon/tests/wire"
)

// Some vectors expired long before any time that a node would accept, so these go to the rules directly.
func TestTheWebBotAuthVectors(t *testing.T) {
	text, err := os.ReadFile("../../../shared/vectors/web-bot-auth.json")
	if err != nil {
		node.Lacks(t, "../shared/vectors/web-bot-auth.json")
	}
	vectors := wire.Parse(t, string(text)).List("")
	if len(vectors) == 0 {
		t.Fatal("there are no vectors")
	}
	for _, v := range vectors {
		keys, err := hits.ParseDirectory([]byte("[" + v.Get("key").String() + "]"))
		if err != nil {
			t.Fatal(err)
		}
		evidence := &hits.Evidence{Table: hits.NewTable(), Directories: map[string]hits.Directory{"signature-agent.test": keys}}
		claim := hits.Claim{Path: "/", UserAgent: gptBot, At: protocol.Time(v.Int("created_ms"))}
		claim.Proof = hits.Proof{Signature: v.Str("signature"), Input: v.Str("signature_input"), Agent: `"https://signature-agent.test"`}
		if v.Has("signature_agent") {
			claim.Proof.Agent = v.Str("signature_agent")
		}
		for host, want := range map[string]hits.Verdict{
			"example.com": {State: hits.Signed, Method: "web_bot_auth", Signer: "signature-agent.test"}, "example.org": {State: hits.Unverified},
		} {
			if got, _, _ := (&hits.Judge{Evidence: evidence, Host: host}).Decide(&claim); got.Verdict != want {
				t.Errorf("%s on %s is %v", v.Str("signature_input"), host, got.Verdict)
			}
		}
	}
}
