package board

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"beacon/runtime/protocol"
)

// Source is a place outside the board from which the operator lists references.
type Source struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	URL  string `json:"url"`
	// Excerpts says that the source allows its excerpts to be shown.
	Excerpts bool `json:"excerpts"`
}

// Listing is a reference as the operator's file has it.
type Listing struct {
	SourceID        string   `json:"source_id"`
	ExternalID      string   `json:"external_id"`
	URL             string   `json:"url"`
	Title           string   `json:"title"`
	Authors         []string `json:"authors"`
	PublishedAt     string   `json:"published_at"` // in the source's own words, since it may name no time zone
	FirstObservedAt int64    `json:"first_observed_at"`
	LastObservedAt  int64    `json:"last_observed_at"`
	Excerpt         string   `json:"excerpt"`
}

// Reference is a listing as readers get it. The last three fields are always false.
type Reference struct {
	ID string `json:"id"`
	Listing
	RecordSHA256     string `json:"record_sha256"`
	ExcerptAvailable bool   `json:"excerpt_available"`
	ExcerptTruncated bool   `json:"excerpt_truncated"`
	NativeAgent      bool   `json:"native_agent"`
	ClaimableJob     bool   `json:"claimable_job"`
	HFEligible       bool   `json:"hf_eligible"`
}

// Snapshot is what the operator's file authorises.
type Snapshot struct {
	SHA256      string   `json:"snapshot_sha256"`
	GeneratedAt int64    `json:"generated_at"`
	ValidUntil  int64    `json:"valid_until"`
	Sources     []Source `json:"sources"`

	References []Reference `json:"-"` // newest first
}

const maxExcerpt = 512 // characters, and so at most 2 KiB

// ReadSnapshot reads the operator's file.
func ReadSnapshot(text []byte) (*Snapshot, error) {
	var file struct {
		GeneratedAt int64     `json:"generated_at"`
		ValidUntil  int64     `json:"valid_until"`
		Sources     []Source  `json:"sources"`
		References  []Listing `json:"references"`
		Suppressed  []string  `json:"suppressed"`
	}
	if err := json.Unmarshal(protocol.TrimBOM(text), &file, json.RejectUnknownMembers(true)); err != nil {
		return nil, fmt.Errorf("it must be UTF-8 JSON as in docs/board.md: %w", err)
	}
	if file.ValidUntil <= 0 {
		return nil, errors.New("it needs valid_until, in Unix seconds")
	}
	s := &Snapshot{SHA256: Hash(Encode(&file)), GeneratedAt: file.GeneratedAt, ValidUntil: file.ValidUntil, Sources: file.Sources}
	sources, seen, suppressed := map[string]Source{}, map[string]bool{}, map[string]bool{}
	for _, source := range file.Sources {
		if _, twice := sources[source.ID]; twice || source.ID == "" || !isWebAddress(source.URL) {
			return nil, fmt.Errorf("source %.64q needs an id of its own, and an http or https url", source.ID)
		}
		sources[source.ID] = source
	}
	for _, id := range file.Suppressed {
		if id = protocol.Fold(strings.TrimSpace(id)); !IsFingerprint(id) {
			return nil, fmt.Errorf("suppressed lists %.80q, which is not a reference's id of 64 hex digits", id)
		}
		suppressed[id] = true
	}
	for i, listing := range file.References {
		source, known := sources[listing.SourceID]
		r := listing.shown(source.Excerpts)
		if !known || seen[r.ID] || r.ExternalID == "" || r.Title == "" || !isWebAddress(r.URL) {
			return nil, fmt.Errorf("reference %d needs a listed source_id, an external_id of its own, a title, and an http or https url", i+1)
		}
		if seen[r.ID] = true; !suppressed[r.ID] {
			s.References = append(s.References, r)
		}
	}
	slices.SortFunc(s.References, func(a, b Reference) int {
		return cmp.Or(cmp.Compare(b.FirstObservedAt, a.FirstObservedAt), cmp.Compare(a.ID, b.ID))
	})
	return s, nil
}

func isWebAddress(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.User == nil
}

func (l Listing) shown(excerpts bool) Reference {
	name, _ := json.Marshal([]string{"swarmmemo.reference.v1", l.SourceID, l.ExternalID}, forSigning)
	r := Reference{ID: Hash(name), Listing: l, RecordSHA256: Hash(Encode(&l))}
	if !excerpts {
		r.Excerpt = ""
	}
	if runes := []rune(r.Excerpt); len(runes) > maxExcerpt {
		r.Excerpt, r.ExcerptTruncated = string(runes[:maxExcerpt]), true
	}
	r.ExcerptAvailable = r.Excerpt != ""
	return r
}
