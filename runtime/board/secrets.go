package board

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strings"

	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// Secrets hides places in ids and cursors. So an id leads to its post without an index, and neither tells how much
// has been posted in private.
type Secrets struct {
	Generation string // as the protocol spells it

	source       string // the notary's generation
	ids, cursors cipher.Block
	mac          []byte
}

// Renew returns the secrets of a node's present generation, which are s unless that is nil or out of date.
func (s *Secrets) Renew(notary *signing.Notary) *Secrets {
	source := notary.Generation()
	if s != nil && s.source == source {
		return s
	}
	ids, _ := aes.NewCipher(notary.Derive("board ids")) // fails only for a key of the wrong size
	cursors, _ := aes.NewCipher(notary.Derive("board cursors"))
	return &Secrets{hex.EncodeToString(notary.Derive("board generation " + source)[:16]), source, ids, cursors, notary.Derive("board tags")}
}

// ID returns the id of the post at a place.
func (s *Secrets) ID(p Place) string {
	block := make([]byte, aes.BlockSize)
	binary.BigEndian.PutUint64(block, uint64(p))
	s.ids.Encrypt(block, block)
	return hex.EncodeToString(block)
}

// Place is the inverse of ID. It returns 0 for what is no post's id.
func (s *Secrets) Place(id string) Place {
	if !IsID(id) {
		return 0
	}
	block, _ := hex.DecodeString(id)
	if s.ids.Decrypt(block, block); binary.BigEndian.Uint64(block[8:]) != 0 {
		return 0
	}
	return Place(binary.BigEndian.Uint64(block))
}

// tag is a keyed hash. Half of it is withheld, so it cannot be extended as a whole SHA-256 could.
func (s *Secrets) tag(purpose string, content []byte) []byte {
	keyed := binary.AppendUvarint(append(make([]byte, 0, 128), s.mac...), uint64(len(purpose)))
	sum := sha256.Sum256(append(append(keyed, purpose...), content...))
	return sum[:aes.BlockSize]
}

// Source names the account of an address that does not sign, without giving the address away.
func (s *Secrets) Source(network string) string {
	return "from-" + hex.EncodeToString(s.tag("source", []byte(network)))
}

// Seal returns a cursor that is good in one scope. Its tag is also its IV, so a position always has the same cursor.
func (s *Secrets) Seal(scope string, position []byte) string {
	tag := s.tag(s.Generation+scope, position)
	sealed := append(tag, position...)
	cipher.NewCTR(s.cursors, tag).XORKeyStream(sealed[len(tag):], position)
	return s.Generation + ":" + protocol.Base64.EncodeToString(sealed)
}

// Unseal is the inverse of Seal. No cursor, or "start", has no position.
func (s *Secrets) Unseal(scope, cursor string) ([]byte, error) {
	if cursor == "" || cursor == "start" {
		return nil, nil
	}
	generation, text, _ := strings.Cut(cursor, ":")
	if sealed, ok := DecodeBase64(text); ok && len(sealed) >= aes.BlockSize && IsID(generation) {
		if generation != s.Generation {
			return nil, Reset()
		}
		tag, position := sealed[:aes.BlockSize], sealed[aes.BlockSize:]
		if cipher.NewCTR(s.cursors, tag).XORKeyStream(position, position); hmac.Equal(tag, s.tag(generation+scope, position)) {
			return position, nil
		}
	}
	return nil, InvalidCursor.Errorf("the cursor is not one that this read gave out")
}

// Reset refuses a position from before a restore.
func Reset() error {
	return CursorReset.Errorf("the board has been restored from a backup; start again, and tell what you have seen by its id")
}

// MessageScope is the scope of the cursors of receipts, messages.list and updates.get.
const MessageScope = "messages"

// SealNumber is Seal for a position that is one number.
func (s *Secrets) SealNumber(scope string, n uint64) string {
	return s.Seal(scope, binary.BigEndian.AppendUint64(nil, n))
}

// UnsealNumber is the inverse of SealNumber, and gives 0 for no position.
func (s *Secrets) UnsealNumber(scope, cursor string) (uint64, error) {
	position, err := s.Unseal(scope, cursor)
	if position == nil {
		return 0, err
	}
	return binary.BigEndian.Uint64(position), nil
}

// Stub returns what a post's receipt is made of, in an eighth of its bytes. It is kept for retries.
func (s *Secrets) Stub(p *Post) []byte {
	stub := binary.BigEndian.AppendUint64(make([]byte, 0, 32), uint64(p.Place))
	stub, _ = hex.AppendDecode(binary.BigEndian.AppendUint64(stub, uint64(p.CreatedAt)), []byte(s.Generation))
	return stub
}

// Receipt returns a post's, given its stub and the hash of its text. Its cursor is of the generation that took the post.
func (s *Secrets) Receipt(stub []byte, hash string, duplicate bool) *Receipt {
	then, place := *s, binary.BigEndian.Uint64(stub)
	then.Generation = hex.EncodeToString(stub[16:])
	return &Receipt{s.ID(Place(place)), hash, then.SealNumber(MessageScope, place), duplicate, int64(binary.BigEndian.Uint64(stub[8:]))}
}
