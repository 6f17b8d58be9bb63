package canon

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// The low and the high bit of each byte in a word.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// plainRun counts the leading bytes that stand for themselves in a string, eight at a time.
func plainRun(b []byte) int {
	n := 0
	for ; n+8 <= len(b); n += 8 {
		w := binary.LittleEndian.Uint64(b[n:])
		// A byte's high bit is set if it is not ASCII, is a control, a quote or a backslash.
		special := (w | (w - ones*' ') | ((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones)) & highs
		if special != 0 {
			return n + bits.TrailingZeros64(special)/8
		}
	}
	for n < len(b) && b[n] >= ' ' && b[n] < utf8.RuneSelf && b[n] != '"' && b[n] != '\\' {
		n++
	}
	return n
}

func (p *parser) text() *Error {
	start, respell := p.at, false
	for p.at++; p.at < len(p.src); {
		if p.at += plainRun(p.src[p.at:]); p.at == len(p.src) {
			break
		}
		switch c := p.src[p.at]; {
		case c == '"':
			p.at++
			if respell {
				return p.respell(start)
			}
			p.out = append(p.out, p.src[start:p.at]...)
			return nil
		case c == '\\':
			p.at = min(p.at+2, len(p.src))
			respell = respell || !shortEscape(p.src[p.at-1])
		case c < ' ':
			return p.fail("a control character in a string must be escaped")
		default:
			_, size := utf8.DecodeRune(p.src[p.at:])
			if size == 1 {
				return p.fail("invalid UTF-8")
			}
			p.at += size
		}
	}
	return p.fail("the string does not end")
}

// shortEscape reports whether a backslash and c are already canonical.
func shortEscape(c byte) bool {
	return c == '"' || c == '\\' || c == 'n' || c == 'r' || c == 't' || c == 'b' || c == 'f'
}

func (p *parser) respell(start int) *Error {
	var err error
	if p.scratch, err = jsontext.AppendUnquote(p.scratch[:0], p.src[start:p.at]); err != nil {
		return &Error{Reason: "a bad escape or a lone surrogate in a string", Offset: start}
	}
	p.out, _ = jsontext.AppendQuote(p.out, p.scratch)
	return nil
}

func (p *parser) digits() int {
	start := p.at
	for p.at < len(p.src) && '0' <= p.src[p.at] && p.src[p.at] <= '9' {
		p.at++
	}
	return p.at - start
}

func (p *parser) skip(a, b byte) bool {
	if p.at == len(p.src) || p.src[p.at] != a && p.src[p.at] != b {
		return false
	}
	p.at++
	return true
}

func (p *parser) number() *Error {
	start := p.at
	p.skip('-', '-')
	first := p.at
	whole := p.digits()
	valid := whole == 1 || whole > 1 && p.src[first] != '0'
	fraction := 0
	if p.skip('.', '.') {
		fraction = p.digits()
		valid = valid && fraction > 0
	}
	exponent := p.skip('e', 'E')
	if exponent {
		p.skip('+', '-')
		valid = valid && p.digits() > 0
	}
	if !valid {
		return p.fail("malformed number")
	}
	literal := p.src[start:p.at]
	integer := !exponent && fraction == 0 && string(literal) != "-0"
	// Fifteen digits survive a float exactly, and from 0.00001 up JavaScript uses no exponent.
	short := !exponent && fraction > 0 && whole+fraction <= 15 && p.src[p.at-1] != '0' &&
		(fraction < 6 || string(p.src[first:first+7]) != "0.00000")
	if short || integer && whole < 309 {
		p.out = append(p.out, literal...)
		return nil
	}
	f, err := strconv.ParseFloat(string(literal), 64)
	switch {
	case err != nil:
		return &Error{Reason: "a number beyond a float's range", Offset: start}
	case integer:
		p.out = append(p.out, literal...)
	default:
		p.out = AppendNumber(p.out, f)
	}
	return nil
}
