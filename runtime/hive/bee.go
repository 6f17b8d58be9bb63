package hive

import (
	"bytes"
	"crypto/sha256"
	"math/big"
	"regexp"
	"slices"
	"strings"
)

// Candidate is a bee that has heard an intent.
type Candidate struct {
	Key, Owner string
	Relevant   bool
}

// Elected reports whether a bee answers an intent. It does if that is for its owner. Otherwise the intent must be
// relevant to it, and it must be among the first few of the bees, in an order that all of them can work out.
func (c Candidate) Elected(intentID, beneficiary string, bees []string, few int) bool {
	if c.Owner == beneficiary {
		return true
	}
	lot := func(key string) []byte {
		hash := sha256.Sum256([]byte(intentID + key))
		return hash[:]
	}
	own, ahead := lot(c.Key), 0
	for _, other := range bees {
		if bytes.Compare(lot(other), own) < 0 {
			ahead++
		}
	}
	return c.Relevant && ahead < few
}

var winnerLine = regexp.MustCompile(`(?m)^[ \t]*WINNER:[ \t]*([0-9a-fA-F]{8})[0-9a-fA-F]*[ \t\r]*$`)

// Propose works out a settlement's payout from its text and the offers that it weighed. A winner must be named by the
// last WINNER line, and be the only key that begins so.
func (s *Session) Propose(settlement string, offers []Offer) []Payout {
	payout, share := []Payout{}, s.Pool
	if s.PayoutMode == Winner {
		lines := winnerLine.FindAllStringSubmatch(settlement, -1)
		if lines == nil {
			return payout
		}
		prefix := strings.ToLower(lines[len(lines)-1][1])
		if offers = slices.DeleteFunc(slices.Clone(offers), func(o Offer) bool { return !strings.HasPrefix(o.By, prefix) }); len(offers) != 1 {
			return payout
		}
	} else if len(offers) > 1 {
		share = s.Pool.share(len(offers))
	}
	for _, offer := range offers {
		if share.Float() > 0 {
			payout = append(payout, Payout{offer.By, share})
		}
	}
	return payout
}

// share is one of n equal parts, rounded down to a millionth. In floating point, half of 8.2 would be 4.099999.
func (a Amount) share(n int) Amount {
	const million = 1_000_000
	exact, ok := new(big.Rat).SetString(string(a))
	if !ok {
		return ""
	}
	exact.Mul(exact, big.NewRat(million, int64(n)))
	part, _ := exact.SetFrac(new(big.Int).Quo(exact.Num(), exact.Denom()), big.NewInt(million)).Float64()
	return AmountOf(part)
}
