//go:build !linux

package raftlog

import "os"

func syncData(file *os.File) error { return file.Sync() }
