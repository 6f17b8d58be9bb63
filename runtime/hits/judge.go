package hits

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// MarkdownClient is the category of a client that is not in the table, but asked for Markdown.
const MarkdownClient = "markdown_client"

// Evidence is what claims are checked against. It is not changed once it is in use.
type Evidence struct {
	*Table
	Ranges      map[*Provider]Ranges
	Directories map[string]Directory // from files, by the signer's host
}

// Lookups is the evidence that takes the network to get. An answer is not known while it has yet to be asked for.
type Lookups interface {
	Directory(url string) (_ Directory, known bool)
	Names(netip.Addr) (_ []Name, known bool)
}

// Name is one of an address's reverse DNS names.
type Name struct {
	Host string // in lower case, with the last dot
	// Forward is Verified if the name leads back to the address, Spoofed if it leads elsewhere, and otherwise Unverified.
	Forward State
}

// Claims reports whether a reverse DNS name is under one of the provider's suffixes.
func (p *Provider) Claims(host string) bool {
	return slices.ContainsFunc(p.Suffixes, func(suffix string) bool { return strings.HasSuffix(host, suffix) })
}

// Judge decides on the claims of one batch.
type Judge struct {
	*Evidence
	Host    string  // as the site sent it
	Lookups Lookups // nil on a node that asks nobody
	agents  map[string]*agent
}

// Doubt is what a verdict still waits for.
type Doubt struct {
	signature *signature // whose directory was not known
	provider  *Provider  // whose reverse DNS was not
	address   netip.Addr
}

// Open reports whether a look-up could change the verdict.
func (d Doubt) Open() bool { return d.signature != nil || d.provider != nil }

// Decide returns the hit to keep, without its address, unless the claim is not an AI client's.
func (j *Judge) Decide(c *Claim) (hit Hit, doubt Doubt, recognized bool) {
	hit = Hit{At: c.At, Path: c.Path, Format: c.Format, Status: c.Status, UserAgent: cut(c.UserAgent, maxUserAgent), Referrer: c.Referrer}
	if known := j.agent(c.UserAgent); known != nil {
		hit.Client, hit.Verdict = known.Client, j.byRange(known.provider, c.Address)
		if hit.State == Unverified && c.Address.IsValid() && len(known.provider.Suffixes) > 0 {
			doubt.provider, doubt.address = known.provider, c.Address
		}
	} else if hit.Client, hit.Verdict, recognized = j.markdownClient(c); !recognized {
		return Hit{}, Doubt{}, false
	}
	doubt.signature = c.Proof.open(j.Host, c.At)
	hit.Verdict, doubt = j.Settle(hit.Verdict, doubt, j.Lookups)
	return hit, doubt, true
}

// agent matches each user agent once, since a batch has few.
func (j *Judge) agent(userAgent string) *agent {
	found, seen := j.agents[userAgent]
	if !seen {
		if j.agents == nil {
			j.agents = map[string]*agent{}
		}
		found = j.match(userAgent)
		j.agents[userAgent] = found
	}
	return found
}

var firstToken = regexp.MustCompile(`^\s*([A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?)(?:/|\s|$)`)

func (e *Evidence) markdownClient(c *Claim) (Client, Verdict, bool) {
	if !c.AskedForMarkdown {
		return Client{}, Verdict{}, false
	}
	client, verdict := Client{"Unidentified", "Unidentified client", MarkdownClient}, Verdict{State: Unverified}
	owner := e.owner(c.Address)
	if owner != nil {
		client.Provider, verdict = owner.Name, Verdict{State: Verified, Method: ByRange}
	}
	if c.Browser {
		client.Agent = "Automated browser"
		return client, verdict, owner != nil || e.Ranges[e.Provider(Datacentre)].Contains(c.Address)
	}
	if token := firstToken.FindStringSubmatch(cut(c.UserAgent, maxUserAgent)); token != nil {
		client.Agent = cut(token[1], 32)
	}
	return client, verdict, true
}

func (e *Evidence) owner(address netip.Addr) *Provider {
	for _, p := range e.Providers {
		if e.Ranges[p].Contains(address) && p.Name != Datacentre {
			return p
		}
	}
	return nil
}

func (e *Evidence) byRange(claimed *Provider, address netip.Addr) Verdict {
	switch ranges := e.Ranges[claimed]; {
	case !address.IsValid():
	case ranges.Contains(address):
		return Verdict{State: Verified, Method: ByRange}
	case len(ranges) > 0 && !claimed.Incomplete || e.owner(address) != nil:
		return Verdict{State: Spoofed, Method: ByRange}
	}
	return Verdict{State: Unverified}
}

// Settle improves a verdict with what is known now, and returns the doubt that is left. A valid signature outranks
// the address, and one that fails counts for nothing.
func (e *Evidence) Settle(verdict Verdict, doubt Doubt, lookups Lookups) (Verdict, Doubt) {
	if s := doubt.signature; s != nil {
		keys, known := e.Directories[s.signer.Host]
		if !known && lookups != nil {
			keys, known = lookups.Directory(s.signer.URL)
		}
		if keys.verifies(s) {
			return Verdict{Signed, BySignature, s.signer.Host}, Doubt{}
		}
		if known {
			doubt.signature = nil
		}
	}
	if lookups == nil {
		return verdict, Doubt{}
	}
	if doubt.provider != nil {
		if names, known := lookups.Names(doubt.address); known {
			verdict, doubt.provider = doubt.provider.byNames(names), nil
		}
	}
	return verdict, doubt
}

// byNames takes the best of the names under the provider's suffixes. If there are names but none is, that is against it.
func (p *Provider) byNames(names []Name) Verdict {
	best := States
	for _, name := range names {
		if p.Claims(name.Host) {
			best = min(best, name.Forward)
		}
	}
	if best == States && len(names) > 0 && !p.Incomplete {
		best = Spoofed
	}
	if best == Verified || best == Spoofed {
		return Verdict{State: best, Method: ByReverseDNS}
	}
	return Verdict{State: Unverified}
}
