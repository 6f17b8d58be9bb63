package hits

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

func TestASignatureCoversEachComponentAndHasALifetime(t *testing.T) {
	key := signing.NewKey()
	keys, err := ParseDirectory([]byte(`[{"kty":"RSA"},{"kty":"OKP","crv":"Ed25519","x":"` + key.Public().String() + `"}]`))
	if err != nil {
		t.Fatal(err)
	}
	// The space before tag is legal, and is signed as it was sent.
	const params = `("@method" "@scheme" "@authority" "@path" "@query" "@target-uri" "signature-agent");created=1798891200;expires=1798891260;nonce="a,\"b"; tag="web-bot-auth"`
	value, _ := protocol.Base64.DecodeString(key.Sign(`"@method": POST
"@scheme": https
"@authority": www.example.com
"@path": /a
"@query": ?b=c
"@target-uri": https://www.example.com/a?b=c
"signature-agent": https://Signer.test:443
"@signature-params": ` + params))
	good := Proof{
		Signature: "first=:AA==:, bot=:" + base64.StdEncoding.EncodeToString(value) + ":", Input: `first=("@path"), bot=` + params,
		Agent: "https://Signer.test:443", Method: "post", RawPath: "/a?b=c",
	}
	verifies := func(p Proof, after time.Duration) bool {
		s := p.open("www.example.com", noon.Add(after))
		return s != nil && s.signer == Signer{"signer.test", "https://signer.test/.well-known/http-message-signatures-directory"} && keys.verifies(s)
	}
	for after, want := range map[time.Duration]bool{0: true, -300 * time.Second: true, -301 * time.Second: false, 360 * time.Second: true, 361 * time.Second: false} {
		if verifies(good, after) != want {
			t.Errorf("after %s it is not %t", after, want)
		}
	}
	for name, change := range map[string]func(*Proof){
		"another query":  func(p *Proof) { p.RawPath = "/a?b=d" },
		"another method": func(p *Proof) { p.Method = "" },
		"no agent":       func(p *Proof) { p.Agent = "" },
		"no such label":  func(p *Proof) { p.Signature = "first=:AA==:" },
	} {
		changed := good
		if change(&changed); verifies(changed, 0) {
			t.Errorf("it verifies with %s", name)
		}
	}
}

func TestWhatCannotBeCheckedIsNotOpened(t *testing.T) {
	for _, input := range []string{`s=()`, `s=("cookie")`, `s=("@path" "@path")`, `s=("@path";req)`, `s=("@path");alg="rsa-pss-sha512"`, `s=("@path");expires="never"`, `s="@path"`, `(`} {
		if (&Proof{Signature: "s=:AA==:", Input: input, Agent: `"https://a.test"`}).open("a", noon) != nil {
			t.Errorf("%s was opened", input)
		}
	}
	for _, url := range []string{"http://a.test", "https://user@a.test", "https://", "a.test", "https://a.test/" + strings.Repeat("x", 3000)} {
		if _, ok := ParseSigner(url); ok {
			t.Errorf("%.40s is a signer", url)
		}
	}
}

// The fields are a visitor's own headers, and a panic over one would fail its whole batch.
func FuzzProof(f *testing.F) {
	for _, field := range []string{`s=("@path" "signature-agent";key="s");created=1;a=1.5;b=?1`, `s=:AA==:`, `s=@`, `s=@1`, `s=%`, `s=%"%c3%a9`, `s=-`, `s="\`} {
		f.Add(field)
	}
	f.Fuzz(func(t *testing.T, field string) {
		for _, p := range []Proof{
			{Signature: field, Input: `s=("@path")`, Agent: "https://a"}, {Signature: "s=:AA==:", Input: field, Agent: `s="https://a"`},
			{Signature: "s=:AA==:", Input: `s=("signature-agent";key="s")`, Agent: field},
		} {
			if s := p.open("a", noon); s != nil && !strings.HasPrefix(s.signer.URL, "https://") {
				t.Errorf("%+v names the signer %v", p, s.signer)
			}
		}
	})
}
