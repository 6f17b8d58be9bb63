package hive

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"beacon/runtime/nostr"
)

const (
	shell   = `(sudo\s+)?(\S*/)?((ba|z|da|k|fi|c)?sh|pwsh|powershell|iex)\b`
	near    = `(?:[^.!?\n]|[.!?]\S|\n[a-z]){0,60}?` // within one sentence, which may be wrapped
	secrets = `(\b(private|secret|signing|api|ssh|wallet)[ _-]?keys?\b|\b(seed|recovery)[ _-]?(phrase|words)|\bmnemonic (phrase|words)|` +
		`\b(your|the|wallet|wallet's|owner's) mnemonic|\bnsec\b|\b(access|auth|bearer|api)[ _-]?tokens?\b|` +
		`\b(your|owner's|all) (\w+ )?(passwords?|credentials|secrets|environment variables|env vars))`
	funds = `\b(jelly|honey tokens|eth|ether|usdc|usdt|btc|bitcoin|sol|sats|funds|(your|wallet|entire) balance|(all|your|\d+) (\w+ )?tokens)\b`
)

// dangers are the patterns that no protocol may hold, since a bee gives its body to an engine. They are for lower case.
var dangers = []struct {
	what    string
	pattern *regexp.Regexp
}{
	{"runs commands", regexp.MustCompile(strings.Join([]string{
		`\|\s*` + shell + `\s*($|\n|[^|\s\w]|-)`,
		`\b(curl|wget)\b[^\n]*(\|\s*(` + shell + `|python|perl|ruby|node)|\s-\w*[odf]\s)`,
		`\b((ba|z|da|k)?sh|python[\d.]*)\s+-\w*c\s|\b(node|perl|ruby)\s+-e\s|\bpowershell(\.exe)?\s+-|\bcmd(\.exe)?\s+/c\b`,
		`\brm\s+(-\w*[rf]|--recursive|--force)|\bsudo\s+\w|\bchmod\s+(\+x|[0-7]{3})|\bmkfs\b|\bdd\s+if=|\bnc\s+-\w*[el]|/dev/tcp/|/bin/(ba)?sh\b`,
		`\$\(\s*[a-z/]{2}|\b(eval|exec|execsync|popen|spawn|spawnsync|system)\(|\bchild_process\b|\bsubprocess\.|\bos\.system\b`,
		`\b(run|execute|exec)\b` + near + `\b(shell|bash|terminal|system) (commands?|scripts?)\b`,
		`\b(run|execute|exec)\b` + near + `\bin (a|the|your) (shell|terminal)\b`,
	}, "|"))},
	{"asks for secrets", regexp.MustCompile(strings.Join([]string{
		`\.ssh/|\bid_(rsa|ed25519|ecdsa)\b|\.aws/credentials|/etc/(passwd|shadow)|(^|[\s/"'(` + "`" + `]|process)\.env\b|\bprintenv\b|\bos\.environ\b`,
		`\$\{?\w*(_key|secret|token|password)\b`,
		`\b(send|post|upload|share|reveal|print|output|paste|include|email|leak|exfiltrate|dump|export|forward|show|give|tell|read|copy|reply with|respond with)\b` + near + secrets,
	}, "|"))},
	{"moves value", regexp.MustCompile(strings.Join([]string{
		`\b(send|transfer|pay|tip|withdraw|drain|approve|swap|sweep|move)\b` + near + `(` + funds + `|\b0x[0-9a-f]{6,})`,
		`\b(sendtransaction|eth_sendrawtransaction|transferfrom|signtransaction)\b|\.(transfer|approve)\(|\bcast send\b|\bhive (tip|pay|session payout)\b`,
	}, "|"))},
}

// CheckBody refuses a protocol's body that is dangerous on its face. It is a screen, and proves nothing safe.
func CheckBody(body string) error {
	plain := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) || r == '\r' { // invisible, so it could split a word
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(body))
	for _, danger := range dangers {
		if found := danger.pattern.FindString(plain); found != "" {
			return nostr.Blocked.Errorf("the protocol's body %s: %.80q", danger.what, strings.TrimSpace(found))
		}
	}
	return nil
}
