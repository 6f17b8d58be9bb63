package nostr

import (
	"crypto/rand"
	"encoding/base64"
	"net/url"
	"strings"
	"time"

	"beacon/runtime/canon"
)

// The kinds that prove a key, and are never relayed.
const (
	KindSocketAuth = 22242
	KindHTTPAuth   = 27235
)

// HTTPAuthSpan is how far from the relay's clock a NIP-98 proof may be dated.
const HTTPAuthSpan = time.Minute

// Near refuses an event that is dated further than a span from now.
func (e *Event) Near(now time.Time, span time.Duration) error {
	if e.CreatedAt < now.Add(-span).Unix() || e.CreatedAt > now.Add(span).Unix() {
		return Invalid.Errorf("created_at is more than %.0f seconds from the relay's clock, which reads %d", span.Seconds(), now.Unix())
	}
	return nil
}

// Answer proves a key on a socket (NIP-42).
func (k *Key) Answer(now time.Time, relay, challenge string) *Event {
	return k.Sign(now.Unix(), KindSocketAuth, Tags{{"relay", relay}, {"challenge", challenge}}, "")
}

// CheckAnswer judges a parsed answer to a challenge, and returns the address that it was meant for.
func CheckAnswer(e *Event, challenge string, now time.Time) (*url.URL, error) {
	if e.Tags.Value("challenge") != challenge {
		return nil, Invalid.Errorf("the challenge tag is not this connection's challenge")
	}
	return e.proves(KindSocketAuth, "relay", now, 10*time.Minute)
}

func (e *Event) proves(kind int, tag string, now time.Time, span time.Duration) (*url.URL, error) {
	if e.Kind != kind {
		return nil, Invalid.Errorf("the proof must be of kind %d", kind)
	}
	if err := e.Near(now, span); err != nil {
		return nil, err
	}
	address, err := url.Parse(e.Tags.Value(tag))
	if err != nil || address.Host == "" {
		return nil, Invalid.Errorf("the %s tag must be an absolute URL", tag)
	}
	return address, e.Verify()
}

// Authorization proves a key for one HTTP request (NIP-98).
func (k *Key) Authorization(now time.Time, method, address string, body []byte) string {
	tags := Tags{{"u", address}, {"method", method}, {"payload", canon.Hash(body)}, {"nonce", rand.Text()}}
	return "Nostr " + base64.StdEncoding.EncodeToString(k.Sign(now.Unix(), KindHTTPAuth, tags, "").AppendJSON(nil))
}

// CheckAuthorization judges a request's header, and returns its event and the address that it was meant for.
func CheckAuthorization(header, method string, now time.Time) (*Event, *url.URL, error) {
	scheme, token, _ := strings.Cut(header, " ")
	text, err := base64.RawStdEncoding.DecodeString(strings.Trim(token, " ="))
	if err != nil || !strings.EqualFold(scheme, "Nostr") {
		return nil, nil, Invalid.Errorf("send Authorization: Nostr <base64 of a kind-%d event>", KindHTTPAuth)
	}
	e, err := ParseEvent(text)
	if err != nil {
		return nil, nil, err
	}
	if !strings.EqualFold(e.Tags.Value("method"), method) {
		return nil, nil, Invalid.Errorf("the method tag is not this request's method")
	}
	address, err := e.proves(KindHTTPAuth, "u", now, HTTPAuthSpan)
	return e, address, err
}

// Covers reports whether a proof is good for a body. One without a payload tag is good for any.
func (e *Event) Covers(body []byte) bool {
	hash := e.Tags.Value("payload")
	return hash == "" || strings.EqualFold(hash, canon.Hash(body))
}
