//go:build unix

package host

import (
	"io/fs"
	"syscall"
)

// allocated counts blocks, since a store's files may be sparse.
func allocated(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Blocks * 512 }
