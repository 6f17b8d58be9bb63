package frame

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"time"
)

// AssetPath is where every listener with pages must serve Assets.
const AssetPath = "/_frame/"

//go:embed frame.css icon.svg
var assets embed.FS

// Assets serves the frame's stylesheet and icon.
var Assets = NewFiles(AssetPath, assets)

// Files serves static files by their base names.
type Files struct {
	prefix string
	files  map[string]file
}

type file struct {
	content []byte
	version string
}

// mediaTypes is fixed here because the system's table may differ, and under nosniff a wrong type breaks the page.
var mediaTypes = map[string]string{
	".css": "text/css; charset=utf-8", ".mjs": "text/javascript; charset=utf-8", ".svg": "image/svg+xml", ".png": "image/png",
	".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif", ".webp": "image/webp",
}

// NewFiles holds the stylesheets, modules and images in embedded files, to be served under prefix.
func NewFiles(prefix string, files fs.FS) *Files {
	f := &Files{prefix: prefix, files: map[string]file{}}
	err := fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || mediaTypes[path.Ext(name)] == "" {
			return err
		}
		content, err := fs.ReadFile(files, name)
		f.files[path.Base(name)] = file{content, fmt.Sprintf("%.6x", sha256.Sum256(content))}
		return err
	})
	if err != nil {
		panic(err)
	}
	return f
}

// Has reports whether there is such a file.
func (f *Files) Has(name string) bool { return f.files[name].version != "" }

// URL returns an address of a file that changes with its content, so a browser keeps it for good.
func (f *Files) URL(name string) string { return f.prefix + name + "?v=" + f.files[name].version }

// ServeHTTP implements http.Handler.
func (f *Files) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := path.Base(r.URL.Path)
	found, ok := f.files[name]
	if !ok {
		http.NotFound(w, r)
		return
	}
	header := w.Header()
	header.Set("Content-Type", mediaTypes[path.Ext(name)])
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'") // for an SVG opened by itself
	header.Set("ETag", `"`+found.version+`"`)
	header.Set("Cache-Control", "no-cache")
	if r.URL.Query().Get("v") == found.version {
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(found.content))
}
