package hits

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/goccy/go-yaml"

	"beacon/runtime/protocol"
)

//go:embed table.yaml
var builtIn []byte

// Datacentre is the entry of the table whose ranges are nobody's in particular.
const Datacentre = "datacentre"

// Provider is one entry of the table.
type Provider struct {
	Name       string
	Lists      []string // the URLs of its address ranges
	Suffixes   []string // of its reverse DNS names, each between dots
	Incomplete bool     // an address or a name outside those proves nothing
}

// Table knows the AI clients by their user agents.
type Table struct {
	Providers []*Provider
	agents    []agent // longest first
}

type agent struct {
	token string // in lower case
	Client
	provider *Provider
}

// entry is a provider as a file spells it.
type entry struct {
	AnswerFetch []string `yaml:"answer_fetch"`
	SearchIndex []string `yaml:"search_index"`
	Training    []string `yaml:"training"`
	AICrawler   []string `yaml:"ai_crawler"`
	ReverseDNS  []string `yaml:"reverse_dns"`
	Ranges      []string `yaml:"ranges"`
	Incomplete  *bool    `yaml:"incomplete"`
}

// NewTable returns the built-in table.
func NewTable() *Table {
	t := new(Table)
	if err := t.Extend(builtIn); err != nil {
		panic(err)
	}
	return t
}

// Extend adds a file of YAML or JSON. An agent that is there already moves, and a provider's ranges, reverse_dns and
// incomplete are replaced where they are given.
func (t *Table) Extend(text []byte) error {
	if !utf8.Valid(text) {
		return errNotUTF8
	}
	var entries map[string]entry
	lines := strings.ReplaceAll(string(protocol.TrimBOM(text)), "\r\n", "\n")
	if err := yaml.UnmarshalWithOptions([]byte(lines), &entries, yaml.Strict()); err != nil {
		return errors.New(yaml.FormatError(err, false, false))
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if err := t.add(strings.TrimSpace(name), entries[name]); err != nil {
			return fmt.Errorf("%.64q: %w", name, err)
		}
	}
	slices.SortFunc(t.agents, func(a, b agent) int { return cmp.Or(len(b.token)-len(a.token), cmp.Compare(a.token, b.token)) })
	return nil
}

var (
	errNotUTF8 = errors.New("it is not UTF-8; save it as that")
	errName    = errors.New("a name must be 1 to 64 printable characters")
)

func printable(name string) bool {
	return name != "" && cut(name, 64) == name && !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) })
}

func (t *Table) add(name string, e entry) error {
	if !printable(name) {
		return errName
	}
	p := t.Provider(name)
	if p == nil {
		p = &Provider{Name: name}
		t.Providers = append(t.Providers, p)
	}
	for category, agents := range map[string][]string{
		"answer_fetch": e.AnswerFetch, "search_index": e.SearchIndex, "training": e.Training, "ai_crawler": e.AICrawler,
	} {
		for _, name := range agents {
			if name = strings.TrimSpace(name); !printable(name) {
				return errName
			}
			added := agent{protocol.Fold(name), Client{p.Name, name, category}, p}
			t.agents = append(slices.DeleteFunc(t.agents, func(a agent) bool { return a.token == added.token }), added)
		}
	}
	if e.Incomplete != nil {
		p.Incomplete = *e.Incomplete
	}
	if e.ReverseDNS != nil {
		p.Suffixes = nil
		for _, suffix := range e.ReverseDNS {
			p.Suffixes = append(p.Suffixes, "."+protocol.Fold(strings.Trim(suffix, "*. "))+".")
		}
	}
	if e.Ranges != nil {
		p.Lists = nil
	}
	return p.AddLists(e.Ranges...)
}

// AddLists adds URLs from which the provider's ranges can be fetched.
func (p *Provider) AddLists(lists ...string) error {
	for _, list := range lists {
		if u, err := url.Parse(list); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
			return fmt.Errorf("%.100q is not an http or https URL", list)
		}
	}
	p.Lists = append(p.Lists, lists...)
	return nil
}

// Provider finds a provider by its name in any case, or returns nil.
func (t *Table) Provider(name string) *Provider {
	for _, p := range t.Providers {
		if strings.EqualFold(p.Name, name) {
			return p
		}
	}
	return nil
}

// match returns the agent with the longest name that a user agent contains, or nil.
func (t *Table) match(userAgent string) *agent {
	folded := protocol.Fold(userAgent)
	for i := range t.agents {
		if strings.Contains(folded, t.agents[i].token) {
			return &t.agents[i]
		}
	}
	return nil
}
