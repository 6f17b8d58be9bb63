//go:build !unix

package stream

import "syscall"

func writeNow(syscall.RawConn, []byte) int { return 0 }
