package hits

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"net/netip"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/protocol"
)

// Batch is a request's body. Its strings share the body's memory, so clone any that is kept.
type Batch struct {
	Host      string // as sent
	Claims    []Claim
	Malformed int
}

// Claim is one hit as a site reports it.
type Claim struct {
	Path, UserAgent, Format, Referrer string
	Status                            int
	Address                           netip.Addr // invalid if absent or unreadable
	At                                protocol.Time
	AskedForMarkdown, Browser         bool
	Proof                             Proof
}

// Reply is the body of a 200.
type Reply struct {
	Accepted int `json:"accepted"`
	Skipped  int `json:"skipped"`
	Reasons  struct {
		Malformed    int `json:"malformed"`
		Unrecognized int `json:"unrecognized"`
	} `json:"reasons"`
}

// The protocol's lengths, in characters.
const (
	maxHost      = 255
	maxPath      = 2048
	maxUserAgent = 512
)

// ParseBatch refuses only broken JSON and a wrong envelope. Repeated names, invalid UTF-8, deep nesting and fields of
// the wrong type are one hit's affair, and never fail the rest.
func ParseBatch(body []byte, now protocol.Time, limits *protocol.Limits) (*Batch, error) {
	body = prune(protocol.TrimBOM(body))
	r := &reader{
		text: string(body),
		in:   jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)),
	}
	b, most := new(Batch), limits.Max(protocol.HitsPerBatch)
	for name := range r.members() {
		switch name {
		case "host":
			b.Host = r.string()
		case "hits":
			b.Claims, b.Malformed = r.claims(most, now)
		default:
			r.value()
		}
		if len(b.Claims)+b.Malformed > most {
			return nil, limits.Refuse(protocol.BadRequest, protocol.HitsPerBatch)
		}
	}
	if _, err := r.in.ReadToken(); r.err == nil && !errors.Is(err, io.EOF) {
		r.err = errors.New("more follows the first value")
	}
	switch {
	case r.err != nil:
		return nil, protocol.BadRequest.Errorf("the body is not JSON in UTF-8: %.200s", strings.TrimPrefix(r.err.Error(), "jsontext: "))
	case strings.TrimSpace(b.Host) == "" || utf8.RuneCountInString(b.Host) > maxHost:
		return nil, protocol.Invalid("host", "must be a string of 1 to %d characters", maxHost)
	case len(b.Claims)+b.Malformed == 0:
		return nil, protocol.Invalid("hits", "must be an array of one hit or more")
	}
	return b, nil
}

// maxDepth is well within what the decoder takes, which is 10,000, and beyond any field that is read.
const maxDepth = 5000

// prune puts a 0 in place of each array or object that is nested deeper than maxDepth.
func prune(body []byte) []byte {
	if bytes.Count(body, []byte("["))+bytes.Count(body, []byte("{")) <= maxDepth {
		return body
	}
	kept, depth, quoted, escaped := make([]byte, 0, len(body)), 0, false, false
	for _, c := range body {
		before := depth
		switch {
		case quoted:
			quoted, escaped = escaped || c != '"', !escaped && c == '\\'
		case c == '"':
			quoted = true
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
		if before <= maxDepth {
			if depth > maxDepth {
				c = '0'
			}
			kept = append(kept, c)
		}
	}
	return kept
}

// reader walks a body. After the first error every read gives nothing.
type reader struct {
	in   *jsontext.Decoder
	text string
	err  error
}

// claims stops at the first hit too many.
func (r *reader) claims(most int, now protocol.Time) (claims []Claim, malformed int) {
	const usualBytes = 200
	claims = make([]Claim, 0, min(most, len(r.text)/usualBytes+1))
	for more := r.enter('['); more && len(claims)+malformed <= most && r.before(']'); {
		if c := r.claim(now); c.Path == "" || c.UserAgent == "" {
			malformed++
		} else {
			claims = append(claims, c)
		}
	}
	return claims, malformed
}

func (r *reader) claim(now protocol.Time) Claim {
	c, fetch := Claim{At: now}, secFetch{}
	for name := range r.members() {
		switch name {
		case "path":
			c.Path = cut(r.string(), maxPath)
		case "userAgent":
			c.UserAgent = r.string()
		case "referrer":
			c.Referrer = cut(r.string(), maxPath)
		case "format":
			if format := protocol.Fold(r.string()); format == "html" || format == "markdown" {
				c.Format = format
			}
		case "statusCode":
			if status, _ := strconv.Atoi(r.value()); 100 <= status && status <= 999 {
				c.Status = status
			}
		case "ip":
			address, _ := netip.ParseAddr(strings.TrimSpace(r.string()))
			c.Address = address.Unmap().WithZone("")
		case "occurredAt":
			c.At = When(r.string(), now)
		case "askedForMarkdown":
			c.AskedForMarkdown = r.value() == "true"
		case "fromBrowser":
			c.Browser = r.value() == "true"
		case "headers":
			fetch = r.headers()
		default:
			c.Proof.set(name, r.string())
		}
	}
	if fetch.mode {
		c.Browser = fetch.dest && fetch.site
	}
	return c
}

// secFetch says which of the Sec-Fetch headers a request had. Node's fetch sends the mode alone; browsers send all.
type secFetch struct{ mode, dest, site bool }

func (r *reader) headers() (had secFetch) {
	for name := range r.members() {
		switch present := r.string() != ""; protocol.Fold(name) {
		case "sec-fetch-mode":
			had.mode = present
		case "sec-fetch-dest":
			had.dest = present
		case "sec-fetch-site":
			had.site = present
		}
	}
	return had
}

// members yields the names of an object, and the caller reads each one's value. Any other value has none.
func (r *reader) members() iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := r.enter('{'); more && r.before('}'); {
			more = yield(r.string())
		}
	}
}

// enter opens an object or an array, or skips what is there in its place.
func (r *reader) enter(kind jsontext.Kind) bool {
	if r.err != nil || r.in.PeekKind() != kind {
		r.value()
		return false
	}
	_, r.err = r.in.ReadToken()
	return true
}

// before reports whether something comes before a closing bracket, and takes the bracket if not.
func (r *reader) before(end jsontext.Kind) bool {
	if r.err == nil && r.in.PeekKind() == end {
		_, r.err = r.in.ReadToken()
		return false
	}
	return r.err == nil
}

// value returns the next value as it is spelled.
func (r *reader) value() string {
	if r.err != nil {
		return ""
	}
	var raw jsontext.Value
	raw, r.err = r.in.ReadValue()
	end := int(r.in.InputOffset())
	return r.text[end-len(raw) : end]
}

// string returns the next value in valid UTF-8, or "" if it is not a string.
func (r *reader) string() string {
	raw := r.value()
	if raw == "" || raw[0] != '"' {
		return ""
	}
	if strings.IndexByte(raw, '\\') < 0 && utf8.ValidString(raw) {
		return raw[1 : len(raw)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, raw) // the error says that it has put in U+FFFD
	return string(text)
}

func cut(text string, characters int) string {
	if len(text) > characters {
		for at := range text {
			if characters--; characters < 0 {
				return text[:at]
			}
		}
	}
	return text
}
