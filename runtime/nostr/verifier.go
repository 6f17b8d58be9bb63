package nostr

import (
	"crypto/sha256"
	"math/big"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/btcsuite/btcd/btcec/v2"
)

const (
	// A key gets a table after busyAfter good signatures, by when those have cost more than a table does.
	busyAfter = 24
	// maxSigners bounds the tables, which take 110 KB each.
	maxSigners = 256
)

// Verifier gives Event.Verify's verdicts, and gives them faster for keys that sign often. It is safe for concurrent use.
type Verifier struct {
	mu      sync.Mutex
	signers map[string]*signer
}

type signer struct {
	verified atomic.Int64
	table    atomic.Pointer[multiples]
}

// Verify checks the signature of an event that was parsed.
func (v *Verifier) Verify(e *Event) error {
	s := v.signer(e.Pubkey)
	if table := s.table.Load(); table != nil {
		if !table.verify(Bytes(e.Pubkey), Bytes(e.ID), Bytes(e.Sig)) {
			return errSignature
		}
		return nil
	}
	err := e.Verify()
	if err == nil && s.verified.Add(1) == busyAfter {
		s.table.Store(tabulate(Bytes(e.Pubkey), keyBits))
	}
	return err
}

func (v *Verifier) signer(key string) *signer {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.signers == nil {
		v.signers = map[string]*signer{}
	}
	if v.signers[key] == nil {
		for other := range v.signers { // which begins anywhere
			if len(v.signers) < maxSigners {
				break
			}
			delete(v.signers, other)
		}
		v.signers[key] = new(signer)
	}
	return v.signers[key]
}

// The bits in a digit. There is one table for the generator G, of 1 MB, so it can have larger digits than a key's.
const (
	keyBits       = 6
	generatorBits = 10
	maxPlaces     = 256/keyBits + 1
)

// multiples has d·b^i·P at [i][d-1], for a point P and a base b = 2^bits, whose digits run from 1-b/2 to b/2. With these,
// to multiply P takes one addition for each digit and no doubling. Nothing here is secret, so nothing needs to take
// constant time.
type multiples struct {
	bits   int
	places [][]affine
}

type affine struct{ x, y btcec.FieldVal }

var generator = sync.OnceValue(func() *multiples { return tabulate(btcec.S256().Gx.Bytes(), generatorBits) })

// tabulate takes the x of a point on the curve, and means the one whose y is even, as G's is.
func tabulate(x []byte, bits int) *multiples {
	public, _ := btcec.ParsePubKey(append([]byte{2}, x...))
	var base btcec.JacobianPoint
	public.AsJacobian(&base)
	places, maxDigit := 256/bits+1, 1<<(bits-1)
	points := make([]btcec.JacobianPoint, 0, places*maxDigit)
	for range places {
		var sum btcec.JacobianPoint
		for range maxDigit {
			btcec.AddNonConst(&sum, &base, &sum)
			points = append(points, sum)
		}
		btcec.DoubleNonConst(&sum, &base)
	}
	toAffine(points)
	entries := make([]affine, len(points))
	for i, p := range points {
		entries[i] = affine{p.X, p.Y}
	}
	return &multiples{bits, slices.Collect(slices.Chunk(entries, maxDigit))}
}

// toAffine divides X and Y by their powers of Z, with one inversion for all the points. None may be at infinity.
func toAffine(points []btcec.JacobianPoint) {
	before := make([]btcec.FieldVal, len(points)) // the product of the earlier Zs
	product := new(btcec.FieldVal).SetInt(1)
	for i := range points {
		before[i].Set(product)
		product.Mul(&points[i].Z)
	}
	// Euclid's algorithm is several times as fast as the curve library's inverse, which takes constant time.
	n := new(big.Int).SetBytes(product.Normalize().Bytes()[:])
	product.SetByteSlice(n.ModInverse(n, btcec.S256().P).Bytes())
	for i := range slices.Backward(points) {
		var inverse, square btcec.FieldVal
		p := &points[i]
		inverse.Mul2(product, &before[i])
		product.Mul(&p.Z)
		p.X.Mul(square.SquareVal(&inverse)).Normalize()
		p.Y.Mul(square.Mul(&inverse)).Normalize()
	}
}

// addMultiple adds k·P to a point. The tables of many keys do not fit in the cache, so it fetches all its terms before
// it adds any, and the waits for memory overlap.
func (m *multiples) addMultiple(k *btcec.ModNScalar, sum *btcec.JacobianPoint) {
	digits := m.digits(k)
	var terms [maxPlaces]affine
	for i, place := range m.places {
		terms[i] = place[max(digits[i], -digits[i], 1)-1]
	}
	for i, digit := range digits[:len(m.places)] {
		term := btcec.JacobianPoint{X: terms[i].x, Y: terms[i].y}
		if term.Z.SetInt(1); digit < 0 {
			term.Y.Negate(1).Normalize()
		}
		if digit != 0 {
			btcec.AddNonConst(sum, &term, sum)
		}
	}
}

// digits begins with the least significant. The last has too few bits to carry.
func (m *multiples) digits(k *btcec.ModNScalar) (digits [maxPlaces]int) {
	spelled, base, carry := k.Bytes(), 1<<m.bits, 0
	for i := range m.places {
		digits[i], carry = carry, 0
		for bit := i * m.bits; bit < min(256, (i+1)*m.bits); bit++ {
			digits[i] += int(spelled[31-bit/8]>>(bit%8)&1) << (bit - i*m.bits)
		}
		if digits[i] > base/2 {
			digits[i], carry = digits[i]-base, 1
		}
	}
	return digits
}

var challengeTag = sha256.Sum256([]byte("BIP0340/challenge"))

// verify is BIP-340's Verify: R = s·G - e·P must be a point whose y is even and whose x is r.
func (m *multiples) verify(key, message, sig []byte) bool {
	var r btcec.FieldVal
	var s, e btcec.ModNScalar
	if r.SetByteSlice(sig[:32]) || s.SetByteSlice(sig[32:]) { // out of range
		return false
	}
	challenge := sha256.Sum256(slices.Concat(challengeTag[:], challengeTag[:], sig[:32], key, message))
	e.SetBytes(&challenge)
	point := make([]btcec.JacobianPoint, 1)
	R := &point[0]
	generator().addMultiple(&s, R)
	if m.addMultiple(e.Negate(), R); R.Z.IsZero() || R.X.IsZero() && R.Y.IsZero() {
		return false
	}
	toAffine(point)
	return !R.Y.IsOdd() && R.X.Equals(&r)
}
