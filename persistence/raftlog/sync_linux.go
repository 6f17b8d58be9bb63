package raftlog

import (
	"os"
	"syscall"
)

// syncData leaves out the file's times, which would cost a write to the file system's journal.
func syncData(file *os.File) error { return syscall.Fdatasync(int(file.Fd())) }
