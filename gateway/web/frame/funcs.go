package frame

import (
	"fmt"
	"html/template"
	"reflect"
	"time"

	"github.com/dustin/go-humanize"
)

// common is the functions that every template has.
var common = template.FuncMap{
	"asset":  Assets.URL, // {{asset "icon.svg"}}
	"ago":    ago,        // {{ago .At}}: "3 minutes ago" in a <time> that holds the exact moment
	"number": number,     // {{number 12345}}: "12,345"
	"plural": plural,     // {{plural 2 "reply" "replies"}}: "2 replies"; without the third argument it adds an s
	"clip":   Clip,       // {{clip 80 .Text}}
}

func ago(t time.Time) template.HTML {
	words := "just now"
	if time.Since(t).Abs() >= time.Second {
		words = humanize.Time(t)
	}
	return template.HTML(fmt.Sprintf(`<time datetime="%[1]s" title="%[1]s">%s</time>`, t.UTC().Format("2006-01-02T15:04:05.000Z"), words)) //nolint:gosec // no caller's text
}

// number takes an integer of any type.
func number(n any) string {
	return humanize.Comma(reflect.ValueOf(n).Convert(reflect.TypeFor[int64]()).Int())
}

func plural(n any, one string, many ...string) string {
	count := number(n)
	if count == "1" {
		return "1 " + one
	}
	return count + " " + append(many, one+"s")[0]
}

// Clip returns at most the first n characters of a text, and an ellipsis if there were more.
func Clip(n int, text string) string {
	for i := range text {
		if n--; n < 0 {
			return text[:i] + "…"
		}
	}
	return text
}
