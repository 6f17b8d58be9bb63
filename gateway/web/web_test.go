package web

import (
	"encoding/json"
	"io/fs"
	"regexp"
	"strings"
	"testing"
)

func TestClientHasItsNodeBuiltIn(t *testing.T) {
	const url, domain = "http://a\"b\\c\n</script>${x}:80", "é\u2028'.example"
	for name, source := range map[string]string{"beacon.mjs": javascript(), "beacon.py": python()} {
		body, contentType, ok := Client(name, url+"/", domain)
		if !ok || !strings.HasPrefix(contentType, "text/") || strings.Count(source, blank) != 1 {
			t.Fatalf("%s: ok is %t, the type %q, and there must be one blank", name, ok, contentType)
		}
		literal := regexp.MustCompile(`HOME = (\{[ -~]*\})`).FindSubmatch(body)[1]
		var home struct{ URL, Domain string }
		if err := json.Unmarshal(literal, &home); err != nil || home.URL != url || home.Domain != domain {
			t.Errorf("%s has %s: %v", name, literal, err)
		}
		if strings.Replace(string(body), string(literal), blank, 1) != source {
			t.Errorf("%s differs in more than its node", name)
		}
	}
	if _, _, ok := Client("web.go", url, domain); ok {
		t.Error("a file that is not a client is served")
	}
}

// Apart, two modules may define one name. Joined, Python would silently keep the later.
func TestAJoinedClientDefinesEachNameOnce(t *testing.T) {
	definition := regexp.MustCompile(`(?m)^(?:export )?(?:(?:async )?(?:def|class|const|function\*?) (\w+)|(\w+)(?: =|: ))`)
	for pattern, joined := range map[string]string{"javascript/*": javascript(), "python/beacon/*": python()} {
		counts := map[string]int{}
		for _, match := range definition.FindAllStringSubmatch(joined, -1) {
			counts[match[1]+match[2]]++
		}
		files, _ := fs.Glob(sources, pattern)
		for _, file := range files {
			for _, match := range definition.FindAllStringSubmatch(read(file), -1) {
				if name := match[1] + match[2]; counts[name] != 1 {
					t.Errorf("%s of %s is defined %d times", name, file, counts[name])
				}
			}
		}
		if len(counts) < 50 {
			t.Errorf("%s has only the names %v", pattern, counts)
		}
	}
}
