package hits

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Query selects what a report covers.
type Query struct {
	Site         string // "" for all
	Since, Until Day    // both included
	Top          int    // rows in each list but the days; 0 for all
}

// Row is the hits that share a name.
type Row struct {
	Name       string `json:"name"`
	Hits       int64  `json:"hits"`
	Signed     int64  `json:"signed"`
	Verified   int64  `json:"verified"`
	Unverified int64  `json:"unverified"`
	Spoofed    int64  `json:"spoofed_suspected"`
}

func newRow(name string, c *Counts) Row {
	return Row{name, c.Sum(), c[Signed], c[Verified], c[Unverified], c[Spoofed]}
}

// Counts returns the row's hits by state.
func (r Row) Counts() Counts { return Counts{r.Signed, r.Verified, r.Unverified, r.Spoofed} }

// Dimensions are what a report lists hits by, in the order that they are shown.
var Dimensions = []string{"site", "day", "provider", "agent", "category", "verification", "signer", "path"}

// Report is the hits of some days, listed by each dimension. Every list but the signers adds up to the total.
type Report struct {
	Site   string           `json:"site,omitempty"`
	Since  string           `json:"since"`
	Until  string           `json:"until"`
	Total  Row              `json:"total"`
	By     map[string][]Row `json:"by"`
	Advice []string         `json:"advice"`
}

// Sums gathers a report.
type Sums struct {
	Tally
	Sites, Days Column
}

// NewSums returns empty sums.
func NewSums() *Sums { return &Sums{NewTally(), Column{}, Column{}} }

// Report lists the sums. It ends today, unless a site whose clock is ahead has hits tomorrow.
func (s *Sums) Report(q Query, today Day) *Report {
	columns := map[string]Column{"site": s.Sites, "path": s.Paths, "provider": {}, "agent": {}, "category": {}, "signer": {}}
	for name, counts := range s.Sources {
		from := parseSource(name)
		columns["provider"].At(from.Provider).Add(counts)
		columns["agent"].At(from.Agent).Add(counts)
		columns["category"].At(from.Category).Add(counts)
		if from.signer != "" {
			columns["signer"].At(from.signer).Add(counts)
		}
	}
	total := s.Days.Total()
	r := &Report{Site: q.Site, Since: q.Since.String(), Total: newRow("total", &total), By: map[string][]Row{"day": {}}}
	r.Until = max(q.Since, min(q.Until, today)).String()
	for dimension, column := range columns {
		r.By[dimension] = column.top(q.Top)
	}
	for _, day := range slices.Sorted(maps.Keys(s.Days)) {
		r.By["day"], r.Until = append(r.By["day"], newRow(day, s.Days[day])), max(r.Until, day)
	}
	for state := range States {
		var only Counts
		only[state] = total[state]
		r.By["verification"] = append(r.By["verification"], newRow(state.String(), &only))
	}
	return r
}

// top returns the n largest rows, and the sum of the rest as Other.
func (c Column) top(n int) []Row {
	rows, rest := make([]Row, 0, len(c)), Counts{}
	for name, counts := range c {
		if name == Other {
			rest.Add(counts)
		} else if counts.Sum() > 0 {
			rows = append(rows, newRow(name, counts))
		}
	}
	slices.SortFunc(rows, func(a, b Row) int {
		if a.Hits == b.Hits {
			return strings.Compare(a.Name, b.Name)
		}
		return cmp.Compare(b.Hits, a.Hits)
	})
	if n > 0 && len(rows) > n {
		for _, row := range rows[n:] {
			rest.Add(c[row.Name])
		}
		rows = rows[:n]
	}
	if rest.Sum() > 0 {
		rows = append(rows, newRow(Other, &rest))
	}
	return rows
}

// Advise says how the node could verify more of a report's hits.
func (e *Evidence) Advise(r *Report, online bool) (advice []string) {
	if r.Total.Unverified == 0 {
		return nil
	}
	var lacking []string
	for _, row := range r.By["provider"] {
		if p := e.Provider(row.Name); p != nil && row.Unverified > 0 && len(e.Ranges[p]) == 0 {
			lacking = append(lacking, p.Name)
		}
	}
	advice = append(advice, "Unverified is not suspicion: there was nothing to check against. Sites must send each hit's ip, and any signature headers.")
	if len(lacking) > 0 {
		advice = append(advice, "No address ranges are loaded for "+strings.Join(lacking, ", ")+". Give those that you have with --hits-ranges PROVIDER=FILE.")
	}
	if !online {
		advice = append(advice, "To verify more from now on, serve with --hits-online, which fetches ranges and signers' keys and asks reverse DNS, "+
			"or give a signer's keys with --hits-directory HOST=FILE.")
	}
	return advice
}

// Stored is a hit with its place in the log.
type Stored struct {
	Seq  uint64 `json:"seq"` // of its batch
	Site string `json:"site"`
	Host string `json:"host"`
	Hit
}

// Page is part of the log. The next starts after Next.
type Page struct {
	Hits    []Stored `json:"hits"`
	Next    uint64   `json:"next"`
	HasMore bool     `json:"has_more"`
}
