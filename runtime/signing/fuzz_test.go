package signing_test

import (
	"testing"

	"beacon/runtime/signing"
)

func FuzzSealedToken(f *testing.F) {
	notary := signing.NewNotary("localhost", signing.NewKey(), "")
	f.Add("content", uint8(0), uint8(0), "\n")
	f.Add("a", uint8(200), uint8(1), "B")
	f.Add("", uint8(200), uint8(0), "=")
	f.Fuzz(func(t *testing.T, content string, at, cut uint8, insert string) {
		token := notary.Seal("stream", content, 7)
		if got, expires, ok := notary.Unseal("stream", token); !ok || got != content || expires != 7 {
			t.Fatalf("%q came back as %q", content, got)
		}
		end := min(int(at)+int(cut), len(token))
		altered := token[:max(0, end-int(cut))] + insert + token[end:]
		if _, _, ok := notary.Unseal("stream", altered); ok && altered != token {
			t.Fatalf("%q passes for %q", altered, token)
		}
	})
}
