package hits

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dunglas/httpsfv"

	"beacon/runtime/protocol"
)

// Proof is what a site passes on so that an RFC 9421 signature can be checked.
type Proof struct{ Signature, Input, Agent, Method, RawPath string }

func (p *Proof) set(field, value string) {
	switch field {
	case "signature":
		p.Signature = value
	case "signatureInput":
		p.Input = value
	case "signatureAgent":
		p.Agent = value
	case "method":
		p.Method = value
	case "rawPath":
		p.RawPath = value
	}
}

const (
	clockSlack = 5 * time.Minute
	// maxProof bounds what is parsed, and what a hit holds while it waits for a key directory.
	maxProof = 16 << 10
)

// signature is a proof that lacks only its key.
type signature struct {
	signer             Signer
	keyID, base, value string // the value in base64url
}

// open returns nil for a proof that is absent, unreadable, out of date, or about something that the site did not pass on.
func (p *Proof) open(host string, at protocol.Time) *signature {
	if p.Signature == "" || p.Input == "" || p.Agent == "" || len(p.Signature)+len(p.Input)+len(p.Agent)+len(p.Method)+len(p.RawPath) > maxProof {
		return nil
	}
	label, input := chooseInput(dictionary(p.Input))
	value, _ := bare(dictionary(p.Signature), label).([]byte)
	if len(input.Items) == 0 || value == nil || !usable(input.Params, at) {
		return nil
	}
	var lines []string
	agentKey := label
	for _, item := range input.Items {
		name, _ := httpsfv.Marshal(item) // it has just been parsed
		text, ok := p.component(item, host)
		line := name + ": " + text
		if !ok || strings.ContainsAny(text, "\r\n") || slices.Contains(lines, line) {
			return nil
		}
		lines, agentKey = append(lines, line), cmp.Or(param(item.Params, "key"), agentKey)
	}
	signer, ok := ParseSigner(p.agentURL(agentKey))
	if !ok {
		return nil
	}
	base := strings.Join(append(lines, `"@signature-params": `+asReceived(p.Input, label)), "\n")
	return &signature{signer, strings.Clone(param(input.Params, "keyid")), base, protocol.Base64.EncodeToString(value)}
}

// chooseInput returns the member that is tagged for Web Bot Auth, or else the first.
func chooseInput(inputs *httpsfv.Dictionary) (label string, input httpsfv.InnerList) {
	for _, name := range inputs.Names() {
		member, _ := inputs.Get(name)
		list, ok := member.(httpsfv.InnerList)
		if ok && param(list.Params, "tag") == "web-bot-auth" {
			return name, list
		}
		if label == "" {
			label, input = name, list
		}
	}
	return label, input
}

// usable checks the algorithm, and that the hit was made in the signature's lifetime.
func usable(params *httpsfv.Params, at protocol.Time) bool {
	for _, name := range params.Names() {
		value, _ := params.Get(name)
		seconds, isTime := value.(int64)
		switch t := protocol.Time(seconds * 1000); {
		case name == "alg" && !strings.EqualFold(param(params, name), "ed25519"),
			name == "created" && (!isTime || at.Add(clockSlack) < t),
			name == "expires" && (!isTime || at.Add(-clockSlack) > t):
			return false
		}
	}
	return true
}

// component returns the value that a covered component had in the crawler's request.
func (p *Proof) component(item httpsfv.Item, host string) (string, bool) {
	name, _ := item.Value.(string)
	if params := item.Params.Names(); len(params) > 0 {
		member, found := dictionary(p.Agent).Get(param(item.Params, "key"))
		agent, isItem := member.(httpsfv.Item)
		if name != "signature-agent" || len(params) > 1 || !found || !isItem {
			return "", false
		}
		text, err := httpsfv.Marshal(agent)
		return text, err == nil
	}
	target := cmp.Or(p.RawPath, "/")
	path, query, _ := strings.Cut(target, "?")
	switch name {
	case "@authority":
		return host, true
	case "@method":
		return strings.ToUpper(cmp.Or(p.Method, "GET")), true
	case "@scheme":
		return "https", true
	case "@path":
		return path, true
	case "@query":
		return "?" + query, true
	case "@target-uri":
		return "https://" + host + target, true
	case "signature-agent":
		return strings.TrimSpace(p.Agent), true
	}
	return "", false
}

// agentURL reads a Signature-Agent that is a dictionary, a quoted string or a bare URL.
func (p *Proof) agentURL(key string) string {
	agents := dictionary(p.Agent)
	for _, name := range append([]string{key}, agents.Names()...) {
		if text, ok := bare(agents, name).(string); ok {
			return text
		}
	}
	if item, err := httpsfv.UnmarshalItem([]string{p.Agent}); err == nil {
		if text, ok := item.Value.(string); ok {
			return text
		}
	}
	return strings.TrimSpace(p.Agent)
}

// asReceived returns a member of a valid dictionary as it was spelled, which the parser does not keep.
func asReceived(field, label string) (member string) {
	start, quoted := 0, false
	field += ","
	for i := 0; i < len(field); i++ {
		switch c := field[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case c == ',' && !quoted:
			if text, found := strings.CutPrefix(strings.TrimSpace(field[start:i]), label+"="); found {
				member = text // of two with one label, the later counts
			}
			start = i + 1
		}
	}
	return member
}

// dictionary is empty for a field that is not one.
func dictionary(field string) *httpsfv.Dictionary {
	d, err := httpsfv.UnmarshalDictionary([]string{field})
	if err != nil {
		return httpsfv.NewDictionary()
	}
	return d
}

func bare(d *httpsfv.Dictionary, name string) any {
	member, _ := d.Get(name)
	item, _ := member.(httpsfv.Item)
	return item.Value
}

func param(params *httpsfv.Params, name string) string {
	value, _ := params.Get(name)
	text, _ := value.(string)
	return text
}
