package schema

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	decimalDigits = "0123456789"

	maxAddressBytes = 254
	maxHostname     = 253
	maxLabel        = 63
)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isHex(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

// isBareAddress keeps out the display names, groups and comments that the library takes for a mail header.
func isBareAddress(s string) bool {
	at := strings.LastIndexByte(s, '@')
	if at < 1 || len(s) > maxAddressBytes {
		return false
	}
	local, domain := s[:at], s[at+1:]
	quoted := local[0] == '"' && local[at-1] == '"'
	literal := strings.HasPrefix(domain, "[") && strings.HasSuffix(domain, "]")
	return (quoted || !strings.ContainsAny(local, " \t<(:")) && (literal || isHostname(domain))
}

// isHostname allows letters and digits of any script. It does not apply IDNA's tables or its rules of context.
func isHostname(s string) bool {
	if utf8.RuneCountInString(s) > maxHostname {
		return false
	}
	for label := range strings.SplitSeq(s, ".") {
		if label == "" || label[0] == '-' || label[len(label)-1] == '-' || utf8.RuneCountInString(label) > maxLabel {
			return false
		}
		for i, r := range label {
			if r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) && (i == 0 || !unicode.IsMark(r)) {
				return false
			}
		}
	}
	return true
}

// isReferenceText reports whether s has only the characters and escapes of a URI, or characters beyond ASCII.
func isReferenceText(s string) bool {
	for i := range len(s) {
		switch c := s[i]; c {
		case '"', '<', '>', '\\', '^', '`', '{', '|', '}', unicode.MaxASCII:
			return false
		case '%':
			if i+2 >= len(s) || !isHex(s[i+1]) || !isHex(s[i+2]) {
				return false
			}
		default:
			if c <= ' ' {
				return false
			}
		}
	}
	return strings.Count(s, "#") <= 1
}

func hasScheme(s string) bool {
	for i := range len(s) {
		if c := s[i]; !isLetter(c) && (i == 0 || !isDigit(c) && c != '+' && c != '-' && c != '.') {
			return i > 0 && c == ':'
		}
	}
	return false
}

// isTemplate checks the text between expressions, and that each expression is closed and not empty.
func isTemplate(s string) bool {
	for {
		literal, rest, opened := strings.Cut(s, "{")
		if !opened || !isReferenceText(literal) {
			return isReferenceText(literal)
		}
		expression, rest, closed := strings.Cut(rest, "}")
		if !closed || expression == "" || !isReferenceText(expression) {
			return false
		}
		s = rest
	}
}

// screenRelativePointer checks the count of levels, and leaves the pointer after it to the library.
func screenRelativePointer(s string) (string, bool) {
	rest := strings.TrimLeft(s, decimalDigits)
	levels := s[:len(s)-len(rest)]
	if rest == "#" {
		rest = ""
	}
	return rest, levels == "0" || levels != "" && levels[0] != '0'
}
