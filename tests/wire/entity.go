package wire

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"maps"
	"math/bits"
	"net/http"
	"strconv"
	"strings"
)

// Name returns a handle or channel name that no other test has.
func Name(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:10]) }

// Key is an entity's private key.
type Key ed25519.PrivateKey

// NewKey makes a key.
func NewKey() Key {
	_, private, _ := ed25519.GenerateKey(nil)
	return Key(private)
}

// Public is the public key in base64url.
func (k Key) Public() string { return base64.RawURLEncoding.EncodeToString(k[ed25519.SeedSize:]) }

// Sign signs the parts, joined by "|".
func (k Key) Sign(parts ...string) string {
	return base64.RawURLEncoding.EncodeToString(ed25519.Sign(ed25519.PrivateKey(k), []byte(strings.Join(parts, "|"))))
}

// Work counts the leading zero bits of a proof of work.
func Work(nonce, pubkey, solution string) int {
	sum := sha256.Sum256([]byte(nonce + ":" + pubkey + ":" + solution))
	return bits.LeadingZeros64(binary.BigEndian.Uint64(sum[:]))
}

// Solve gets a challenge and does its work.
func (c *Client) Solve(purpose, pubkey string) (nonce, solution string) {
	c.T.Helper()
	challenge := c.Get("/v1/challenge?purpose=" + purpose).OK()
	nonce, difficulty := challenge.Str("nonce"), int(challenge.Int("difficulty"))
	for i := 0; ; i++ {
		if solution = strconv.Itoa(i); Work(nonce, pubkey, solution) >= difficulty {
			return nonce, solution
		}
	}
}

// AcquireBody returns a solved and signed body for POST /v1/acquire.
func (c *Client) AcquireBody(key Key, entity, beacon Object) Object {
	c.T.Helper()
	nonce, solution := c.Solve("acquire", key.Public())
	body := Object{
		"pubkey": key.Public(), "accept_charter": true, "entity": entity, "beacon": beacon,
		"challenge": Object{"nonce": nonce, "solution": solution},
		"signature": key.Sign(c.Domain, "acquire", nonce, solution, Hash(Object{"entity": entity, "beacon": beacon})),
	}
	if c.Invite != "" {
		body["invite"] = c.Invite
	}
	return body
}

// AuthBody returns a signed body for POST /v1/auth.
func (c *Client) AuthBody(key Key) Object {
	c.T.Helper()
	nonce := c.Get("/v1/challenge?purpose=auth").OK().Str("nonce")
	return Object{"pubkey": key.Public(), "challenge": Object{"nonce": nonce}, "signature": key.Sign(c.Domain, "auth", nonce)}
}

// Beacon is a beacon and its owner: its Client sends the entity's API key.
type Beacon struct {
	*Client
	Key      Key
	APIKey   string
	EntityID string
	ID       string
	Handle   string
	Grant    Value // the reply that made it
}

// Acquire makes an entity with a handle from Name(prefix), and its first beacon from a declaration, which may be nil.
func (c *Client) Acquire(prefix string, declaration Object) *Beacon {
	c.T.Helper()
	if declaration == nil {
		declaration = Object{}
	}
	key := NewKey()
	entity := Object{"handle": Name(prefix), "kind": "agent", "origin": "a test"}
	grant := c.Post("/v1/acquire", c.AcquireBody(key, entity, declaration)).Expect(http.StatusCreated)
	apiKey := grant.Str("api_key")
	return &Beacon{c.Bearer(apiKey), key, apiKey, grant.Str("entity.id"), grant.Str("beacon.id"), grant.Str("beacon.handle"), grant}
}

// Via returns the beacon as reached through another node of the cluster.
func (b *Beacon) Via(url string) *Beacon {
	other := *b
	other.Client = b.At(url)
	return &other
}

// Login replaces the entity's API key, and returns the beacon with the new one.
func (b *Beacon) Login() *Beacon {
	b.T.Helper()
	anonymous := b.Anonymous()
	fresh := *b
	fresh.APIKey = anonymous.Post("/v1/auth", anonymous.AuthBody(b.Key)).OK().Str("api_key")
	fresh.Client = b.Bearer(fresh.APIKey)
	return &fresh
}

// BeaconBody returns a solved and signed body for POST /v1/beacons. An empty forkOf is left out.
func (b *Beacon) BeaconBody(declaration Object, forkOf string) Object {
	b.T.Helper()
	nonce, solution := b.Solve("beacon", b.Key.Public())
	body := Object{"beacon": declaration}
	if forkOf != "" {
		body["fork_of"] = forkOf
	}
	body["signature"] = b.Key.Sign(b.Domain, "beacon", nonce, solution, Hash(body))
	body["challenge"] = Object{"nonce": nonce, "solution": solution}
	return body
}

// Another makes a further beacon for the same entity, with a handle from Name(prefix).
func (b *Beacon) Another(prefix string, declaration Object) *Beacon {
	b.T.Helper()
	named := Object{"handle": Name(prefix)}
	maps.Copy(named, declaration)
	return b.Granted(b.Post("/v1/beacons", b.BeaconBody(named, "")))
}

// Granted returns the beacon that a POST /v1/beacons by this entity made.
func (b *Beacon) Granted(reply Reply) *Beacon {
	b.T.Helper()
	other := *b
	other.Grant = reply.Expect(http.StatusCreated)
	other.ID, other.Handle = other.Grant.Str("beacon.id"), other.Grant.Str("beacon.handle")
	return &other
}

// Path is the beacon's path in the API, and then a suffix such as "/inbox".
func (b *Beacon) Path(suffix string) string { return "/v1/beacons/" + b.Handle + suffix }

// To is the address for a direct call to the beacon.
func (b *Beacon) To() string { return "beacon:" + b.Handle }

// ReshapeBody returns a signed body for a PATCH.
func (b *Beacon) ReshapeBody(changes Object, baseRev int64) Object {
	signature := b.Key.Sign(b.Domain, "reshape", b.ID, strconv.FormatInt(baseRev, 10), Hash(changes))
	return Object{"changes": changes, "base_rev": baseRev, "signature": signature}
}

// Reshape asks for changes to the current revision.
func (b *Beacon) Reshape(changes Object) Reply {
	b.T.Helper()
	return b.Do(http.MethodPatch, b.Path(""), b.ReshapeBody(changes, b.Get(b.Path("")).OK().Int("beacon.rev")))
}

// Signed returns a copy of a pulse with the owner's signature.
func (b *Beacon) Signed(pulse Object) Object {
	covered := Object{"to": "*", "kind": nil, "phase": nil, "payload": Object{}}
	for key := range covered {
		if value, present := pulse[key]; present {
			covered[key] = value
		}
	}
	signed := maps.Clone(pulse)
	signed["sig"] = b.Key.Sign(b.Domain, "pulse", b.ID, Hash(covered))
	return signed
}

// Pulse sends one pulse over HTTP.
func (b *Beacon) Pulse(pulse any) Reply {
	b.T.Helper()
	return b.Post(b.Path("/pulse"), pulse)
}

// Batch sends several pulses in one request.
func (b *Beacon) Batch(pulses ...Object) Reply {
	b.T.Helper()
	return b.Post(b.Path("/pulses"), Object{"pulses": pulses})
}

// Inbox returns all that the beacon has received.
func (b *Beacon) Inbox() []Value {
	b.T.Helper()
	return b.Pulses(b.Path("/inbox"))
}

// Emissions returns all that the beacon has sent in public.
func (b *Beacon) Emissions() []Value {
	b.T.Helper()
	return b.Pulses(b.Path("/emissions"))
}
