// Package web owns the JavaScript and Python clients that a node serves. Each is written as modules that run as
// they stand here, and is served as one file: those modules end to end, with the node's address filled in.
package web

import (
	"fmt"
	"strings"
	"sync"
	"unicode/utf16"
)

var javascript, python = sync.OnceValue(joinJavaScript), sync.OnceValue(joinPython)

// blank is where a file takes its node's address and domain. It is spelled the same in both languages.
const blank = `{"url": "http://127.0.0.1:8080", "domain": ""}`

// Client returns beacon.mjs or beacon.py with a node's address and domain built in.
func Client(name, baseURL, domain string) (body []byte, contentType string, ok bool) {
	var source string
	switch name {
	case "beacon.mjs":
		source, contentType = javascript(), "text/javascript; charset=utf-8"
	case "beacon.py":
		source, contentType = python(), "text/x-python; charset=utf-8"
	default:
		return nil, "", false
	}
	node := fmt.Sprintf(`{"url": %s, "domain": %s}`, quote(strings.TrimRight(baseURL, "/")), quote(domain))
	return []byte(strings.Replace(source, blank, node, 1)), contentType, true
}

// quote returns a string literal of both languages. The address may come from a request's Host, so all but the plain
// characters of a URL are escaped.
func quote(text string) string {
	var literal strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if c := rune(unit); 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.ContainsRune(":/.-_[]", c) {
			literal.WriteRune(c)
		} else {
			fmt.Fprintf(&literal, `\u%04x`, unit)
		}
	}
	return `"` + literal.String() + `"`
}
