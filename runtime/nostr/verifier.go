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
		s.table.Store(tabulate(Bytes(e.Pubkey)))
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

// A scalar is written in base 64, with digits from -31 to 32.
const (
	digitBits = 6
	places    = 256/digitBits + 1
	maxDigit  = 1 << (digitBits - 1)
)

// multiples has d·64^i·P at [i][d-1], for a key P. Most of a verification is to multiply P, and with these that takes
// one addition for each digit and no doubling. Nothing here is secret, so nothing needs to take constant time.
type multiples [places][maxDigit]affine

type affine struct{ x, y btcec.FieldVal }

// tabulate takes a key that is on the curve.
func tabulate(key []byte) *multiples {
	public, _ := btcec.ParsePubKey(append([]byte{2}, key...)) // the point whose y is even
	var base btcec.JacobianPoint
	public.AsJacobian(&base)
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
	table := new(multiples)
	for i, p := range points {
		table[i/maxDigit][i%maxDigit] = affine{p.X, p.Y}
	}
	return table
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
	digits := digitsOf(k)
	var terms [places]affine
	for i, digit := range digits {
		terms[i] = m[i][max(digit, -digit, 1)-1]
	}
	for i, digit := range digits {
		term := btcec.JacobianPoint{X: terms[i].x, Y: terms[i].y}
		if term.Z.SetInt(1); digit < 0 {
			term.Y.Negate(1).Normalize()
		}
		if digit != 0 {
			btcec.AddNonConst(sum, &term, sum)
		}
	}
}

// digitsOf begins with the least significant.
func digitsOf(k *btcec.ModNScalar) (digits [places]int) {
	spelled := k.Bytes()
	for bit := range 256 {
		digits[bit/digitBits] |= int(spelled[31-bit/8]>>(bit%8)&1) << (bit % digitBits)
	}
	for i := range places - 1 { // the last has only four bits
		if digits[i] > maxDigit {
			digits[i], digits[i+1] = digits[i]-2*maxDigit, digits[i+1]+1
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
	btcec.ScalarBaseMultNonConst(&s, R)
	if m.addMultiple(e.Negate(), R); R.Z.IsZero() || R.X.IsZero() && R.Y.IsZero() {
		return false
	}
	toAffine(point)
	return !R.Y.IsOdd() && R.X.Equals(&r)
}
