package web

import (
	"embed"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

//go:embed javascript/*.mjs python/beacon/*.py
var sources embed.FS

// modules returns the text of a module and of all that it imports, each after its own imports and without the lines
// that name them. They can then share one scope, if no two define the same name.
func modules(entry string, imports *regexp.Regexp) (texts []string) {
	seen := map[string]bool{}
	var visit func(file string)
	visit = func(file string) {
		if seen[file] {
			return
		}
		seen[file] = true
		text := read(file)
		for _, match := range imports.FindAllStringSubmatch(text, -1) {
			visit(path.Join(path.Dir(entry), match[1]+path.Ext(entry)))
		}
		texts = append(texts, imports.ReplaceAllString(text, ""))
	}
	visit(entry)
	return texts
}

func read(file string) string {
	text, err := sources.ReadFile(file)
	if err != nil {
		panic(err) // they are embedded, and the tests join them
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

var (
	jsImport   = regexp.MustCompile(`(?m)^(?:import|export|/\*\* @import) \{.*\} from '\./(\w+)\.mjs'.*\n`)
	jsExport   = regexp.MustCompile(`(?m)^export `)
	jsReexport = regexp.MustCompile(` from '\./\w+\.mjs'`)
)

// joinJavaScript exports only what the entry module does.
func joinJavaScript() string {
	const entry = "javascript/beacon.mjs"
	texts := modules(entry, jsImport)
	body := strings.ReplaceAll(strings.Join(texts[:len(texts)-1], "\n"), "\n\n\n", "\n\n")
	return jsReexport.ReplaceAllString(read(entry), "") + "\n" + jsExport.ReplaceAllString(body, "")
}

var (
	pyImport    = regexp.MustCompile(`(?m)^from \.(\w+) import .*\n`)
	pyLibrary   = regexp.MustCompile(`(?m)^(import|from \S+ import) (.*)\n`)
	pyDocstring = regexp.MustCompile(`\A"""(.*)"""\n+`)
)

// joinPython gathers the imports of libraries at the top, where Python wants that of __future__.
func joinPython() string {
	texts := modules("python/beacon/__init__.py", pyImport)
	docstring, exports, _ := strings.Cut(texts[len(texts)-1], "\n__all__")
	imported, body := map[string][]string{}, ""
	for _, text := range texts[:len(texts)-1] {
		for _, match := range pyLibrary.FindAllStringSubmatch(text, -1) {
			imported[match[1]] = append(imported[match[1]], strings.Split(match[2], ", ")...)
		}
		body += "\n\n" + pyDocstring.ReplaceAllString(pyLibrary.ReplaceAllString(text, ""), "# $1\n\n")
	}
	for _, clause := range slices.Sorted(maps.Keys(imported)) { // "from __future__" comes first
		docstring += fmt.Sprintln(clause, strings.Join(slices.Compact(slices.Sorted(slices.Values(imported[clause]))), ", "))
	}
	return docstring + "\n__all__" + exports + body
}
