package hits

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// Signer is where a signature says that its key is published.
type Signer struct{ Host, URL string }

// ParseSigner reads an HTTPS URL. One without a path means the well-known directory.
func ParseSigner(text string) (Signer, bool) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" || u.User != nil || len(text) > maxPath || !siteName.MatchString(protocol.Fold(u.Hostname())) {
		return Signer{}, false
	}
	if u.Host, u.Fragment = strings.TrimSuffix(protocol.Fold(u.Host), ":443"), ""; u.Path == "" || u.Path == "/" {
		u.Path = "/.well-known/http-message-signatures-directory"
	}
	return Signer{strings.Clone(u.Host), u.String()}, len(u.Host) <= maxHost
}

// Directory is a signer's Ed25519 keys.
type Directory []directoryKey

type directoryKey struct {
	signing.PublicKey
	id, thumbprint string
}

// maxKeys bounds the work of a signature that names no key, for which each is tried.
const maxKeys = 32

// ParseDirectory reads {"keys":[JWK]} or a plain array, and passes over keys of other kinds.
func ParseDirectory(text []byte) (d Directory, _ error) {
	if !utf8.Valid(text) {
		return nil, errNotUTF8
	}
	var set struct {
		Keys []struct {
			Type  string `json:"kty"`
			Curve string `json:"crv"`
			ID    string `json:"kid"`
			X     string `json:"x"`
		} `json:"keys"`
	}
	var into any = &set
	if text = bytes.TrimSpace(protocol.TrimBOM(text)); bytes.HasPrefix(text, []byte("[")) {
		into = &set.Keys
	}
	if err := json.Unmarshal(text, into); err != nil {
		return nil, fmt.Errorf("it is not a key set in JSON: %w", err)
	}
	for _, jwk := range set.Keys {
		if key, err := signing.ParsePublicKey("x", jwk.X); err == nil && jwk.Type == "OKP" && jwk.Curve == "Ed25519" {
			thumbprint := sha256.Sum256([]byte(`{"crv":"Ed25519","kty":"OKP","x":"` + key.String() + `"}`)) // RFC 7638
			d = append(d, directoryKey{key, jwk.ID, protocol.Base64.EncodeToString(thumbprint[:])})
		}
	}
	if len(d) == 0 {
		return nil, errors.New(`it has no Ed25519 key in the form {"keys":[{"kty":"OKP","crv":"Ed25519","x":"…"}]}`)
	}
	if len(d) > maxKeys {
		return nil, fmt.Errorf("it has more than %d keys", maxKeys)
	}
	return d, nil
}

func (d Directory) verifies(s *signature) bool {
	for _, key := range d {
		if (s.keyID == "" || s.keyID == key.id || s.keyID == key.thumbprint) && key.Verify(s.base, s.value) {
			return true
		}
	}
	return false
}
