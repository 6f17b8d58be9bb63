// Package docs holds the manual, so that a node can serve it.
package docs

import "embed"

// Files is this folder, with whatever pages and images it has.
//
//go:embed *
var Files embed.FS
