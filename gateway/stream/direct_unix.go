//go:build unix

package stream

import "syscall"

// writeNow writes what a socket takes without waiting. Any error is left for the ordinary write to meet.
func writeNow(raw syscall.RawConn, frames []byte) (n int) {
	_ = raw.Write(func(fd uintptr) bool {
		n, _ = syscall.Write(int(fd), frames)
		return true
	})
	return max(n, 0)
}
