package schema

import (
	"cmp"
	"math/big"
	"strconv"
	"strings"
)

// decimal is a number exactly as written. Floats would confuse integers beyond 2^53, and deny that 0.07 is a
// multiple of 0.01.
type decimal struct {
	sign      int
	digits    string // from the first digit that is not 0 to the last; a point among them means nothing
	high, low int    // the powers of ten of those two digits
}

func parseDecimal(text string) decimal {
	point, first, last, end := -1, -1, -1, 0
	for ; end < len(text) && text[end] != 'e'; end++ {
		if c := text[end]; c == '.' {
			point = end
		} else if '1' <= c && c <= '9' {
			if last = end; first < 0 {
				first = end
			}
		}
	}
	if first < 0 {
		return decimal{}
	}
	if point < 0 {
		point = end
	}
	exponent := 0
	if end < len(text) {
		e, _ := strconv.ParseInt(text[end+1:], 10, 16)
		exponent = int(e)
	}
	power := func(at int) int {
		if at < point {
			return exponent + point - at - 1
		}
		return exponent + point - at
	}
	d := decimal{sign: 1, digits: text[first : last+1], high: power(first), low: power(last)}
	if text[0] == '-' {
		d.sign = -1
	}
	return d
}

// integer returns the digits alone.
func (d decimal) integer() string {
	return strings.Join(strings.FieldsFunc(d.digits, func(r rune) bool { return r < '0' || r > '9' }), "")
}

func (d decimal) compare(e decimal) int {
	if d.sign != e.sign {
		return cmp.Compare(d.sign, e.sign)
	}
	if d.high != e.high {
		return d.sign * cmp.Compare(d.high, e.high)
	}
	// Both begin at the same power, so a point that is in only one of them can be stepped over.
	a, b := d.digits, e.digits
	for ; a != "" && b != ""; a, b = a[1:], b[1:] {
		if a, b = strings.TrimPrefix(a, "."), strings.TrimPrefix(b, "."); a[0] != b[0] {
			return d.sign * cmp.Compare(a[0], b[0])
		}
	}
	return d.sign * cmp.Compare(len(a), len(b))
}

// divisor is the value of a multipleOf: its digits as an integer, times 10^low.
type divisor struct {
	text  string
	low   int
	small uint64   // the digits, if ten times them fits
	large *big.Int // otherwise
}

func newDivisor(text string) *divisor {
	d := parseDecimal(text)
	digits := d.integer()
	if small, err := strconv.ParseUint(digits, 10, 60); err == nil {
		return &divisor{text: text, low: d.low, small: small}
	}
	large, _ := new(big.Int).SetString(digits, 10)
	return &divisor{text: text, low: d.low, large: large}
}

// divides reports whether d is a whole multiple, and how many steps it took to tell.
func (m *divisor) divides(d decimal) (bool, int) {
	zeros := d.low - m.low
	if d.sign == 0 || zeros < 0 {
		return d.sign == 0, 0
	}
	if m.large != nil {
		n, _ := new(big.Int).SetString(d.integer()+strings.Repeat("0", zeros), 10)
		return n.Rem(n, m.large).Sign() == 0, 60 + len(d.digits) + zeros
	}
	var rest uint64
	for _, c := range []byte(d.digits) {
		if c != '.' {
			rest = (rest*10 + uint64(c-'0')) % m.small
		}
	}
	// A zero adds only a factor of 2 and one of 5, and 60 bits cannot lack more than 60 of either.
	added := 0
	for ; added < min(zeros, 60) && rest != 0; added++ {
		rest = rest * 10 % m.small
	}
	return rest == 0, len(d.digits) + added
}
