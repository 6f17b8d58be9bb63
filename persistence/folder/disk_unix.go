//go:build linux || darwin || freebsd

package folder

import (
	"io/fs"
	"syscall"
)

// available returns the bytes that can still be written where path is.
func available(path string) (int64, error) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(path, &disk)
	return int64(disk.Bavail) * int64(disk.Bsize), err //nolint:unconvert // the types differ between systems
}

// allocated leaves out the holes in Badger's logs, which are made at their full length.
func allocated(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Blocks * 512 }
