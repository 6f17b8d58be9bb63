package schema

import "strings"

// isRegex checks the structure of an ECMA-262 expression: groups and classes close, and each quantifier follows
// something. The library would compile it, in Go's dialect and at a cost that its length does not bound.
func isRegex(s string) bool {
	open, repeatable := 0, false
	for s != "" {
		c := s[0]
		s = s[1:]
		ok := true
		switch c {
		case '*', '+', '?':
			s, ok = strings.TrimPrefix(s, "?"), repeatable
		case '(':
			open++
			s, ok = afterGroupPrefix(s)
		case ')':
			open--
			ok = open >= 0
		case '[':
			s, ok = afterClass(s)
		case '\\':
			s, ok = s[min(1, len(s)):], s != ""
		}
		if !ok {
			return false
		}
		repeatable = strings.IndexByte("*+?(|^$", c) < 0
	}
	return open == 0
}

func afterGroupPrefix(s string) (string, bool) {
	rest, special := strings.CutPrefix(s, "?")
	if !special {
		return s, true
	}
	if rest == "" || strings.IndexByte(":=!<", rest[0]) < 0 {
		return s, false
	}
	return rest[1:], true
}

func afterClass(s string) (string, bool) {
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case ']':
			return s[i+1:], true
		}
	}
	return s, false
}
