//go:build !linux

package store

// What the paver does is known to pay only on Linux.

func (*paver) pave(string) {}

func warmValueLog(string) {}
