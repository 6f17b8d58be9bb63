// Package manual owns the turning of Markdown into pages: every file in docs/, and a node's charter. HTML in the
// source stays text, and a link that would lead nowhere on a node becomes plain text.
package manual

import (
	"bytes"
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"beacon/docs"
	"beacon/gateway/web/frame"
)

// Images serves the manual's pictures.
var Images = frame.NewFiles("/docs/", docs.Files)

// opening is what a newcomer reads first, in order. Any other chapter follows, by title.
var opening = []string{"cli", "clients", "protocol", "lineage", "schemas", "processors", "presets", "pages", "node", "operations", "data"}

// Chapters returns the manual, converted at the first call.
var Chapters = sync.OnceValue(func() (chapters []*Chapter) {
	_ = fs.WalkDir(docs.Files, ".", func(file string, _ fs.DirEntry, _ error) error { // embedded files cannot fail
		if name, isChapter := strings.CutSuffix(file, ".md"); isChapter {
			source, _ := fs.ReadFile(docs.Files, file)
			chapter := convert(bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n")), func(target string) string { return resolve(file, target) })
			chapter.Name, chapter.Title = strings.ToLower(name), cmp.Or(chapter.Title, name)
			chapters = append(chapters, chapter)
		}
		return nil
	})
	place := func(c *Chapter) uint { return uint(slices.Index(opening, c.Name)) } // -1 becomes the largest
	slices.SortFunc(chapters, func(a, b *Chapter) int { return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a.Title, b.Title)) })
	return chapters
})

// Find returns the chapter with a name, or nil.
func Find(name string) *Chapter {
	for _, chapter := range Chapters() {
		if chapter.Name == name {
			return chapter
		}
	}
	return nil
}

// resolve returns where a relative link in a file leads on a node, or "" if that is outside the manual.
func resolve(file, target string) string {
	target, fragment, _ := strings.Cut(target, "#")
	target = strings.TrimPrefix(path.Join("docs", path.Dir(file), target), "docs/")
	if _, err := fs.Stat(docs.Files, target); err != nil {
		return ""
	}
	if name, isChapter := strings.CutSuffix(target, ".md"); isChapter {
		return strings.TrimSuffix("/docs/"+name+"#"+fragment, "#")
	}
	if Images.Has(path.Base(target)) {
		return Images.URL(path.Base(target))
	}
	return ""
}
