package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/dgraph-io/badger/v4/y"
	"github.com/dgraph-io/ristretto/v2/z"
)

// Badger takes a bad entry in one of its newest logs for a write that a crash cut short, and at a start drops the rest of
// that log. If the disk damaged the entry, the rest is commits that were acknowledged. So a start looks past it first.

const (
	logHeaderBytes = 20
	endsCommit     = 1 << 7 // in an entry's first byte
)

// refuseDamagedCommits fails if a write-ahead log goes on past a bad entry and the end of its commit. A commit begins only
// when the one before is synced, so no crash leaves that.
func refuseDamagedCommits(dir string) error {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".mem" {
			continue
		}
		at, later, err := pastBadEntry(filepath.Join(dir, file.Name()))
		if i := slices.IndexFunc(later, func(e logEntry) bool { return e.last }); i >= 0 && i+1 < len(later) {
			err = fmt.Errorf("the write-ahead log %s is damaged at byte %d, and acknowledged writes follow; "+
				"restore a backup, or give them up by truncating that file there", file.Name(), at)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// spareValues finishes the newest file of the value log if that has values past a bad one. Then only that one is lost.
func spareValues(dir string) error {
	path := newest(dir, ".vlog")
	var number int
	if _, err := fmt.Sscanf(filepath.Base(path), "%d.vlog", &number); err != nil {
		return nil // there is none yet
	}
	at, later, err := pastBadEntry(path)
	if len(later) == 0 {
		return err
	}
	slog.Error("a stored value cannot be read; stop the node and run `beacon check`", "file", filepath.Base(path), "byte", at)
	next := filepath.Join(dir, fmt.Sprintf("%06d.vlog", number+1))
	return cmp.Or(os.Truncate(path, int64(later[len(later)-1].end)), os.WriteFile(next, nil, 0o600))
}

type logEntry struct {
	end  int
	last bool // of its commit
}

// pastBadEntry returns where Badger would cut a log, and the good entries after that.
func pastBadEntry(path string) (at int, later []logEntry, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() <= logHeaderBytes {
		return 0, nil, err
	}
	log, err := z.Mmap(file, false, info.Size())
	if err != nil {
		return 0, nil, err
	}
	defer func() { err = errors.Join(err, z.Munmap(log)) }()
	unwritten := make([]byte, 256<<10) // more zeros than a damaged block has
	for i := logHeaderBytes; i < len(log); {
		size := entrySize(log[i:])
		if size > 0 && at > 0 {
			later = append(later, logEntry{i + size, log[i]&endsCommit != 0})
		} else if size == 0 {
			if at = cmp.Or(at, i); i%4096 == 0 && bytes.HasPrefix(log[i:], unwritten) {
				break
			}
		}
		i += max(size, 1)
	}
	return at, later, nil
}

// entrySize returns the size of the entry that log begins with, or 0. One is two bytes of flags, the sizes of its key
// and value, its expiry, the key with its inverted version, the value and a checksum.
func entrySize(log []byte) int {
	f := Fields{Rest: log[min(2, len(log)):]}
	key, value, _ := f.Count(), f.Count(), f.Number()
	// A key that Badger could have written, with a version that we could have, spares most checksums.
	if key <= 8 || key > 1<<16 || key+value+crc32.Size > len(f.Rest) || y.ParseTs(f.Rest[:key]) >= 1<<48 {
		return 0
	}
	end := len(log) - len(f.Rest) + key + value
	if crc32.Checksum(log[:end], y.CastagnoliCrcTable) != binary.BigEndian.Uint32(log[end:]) {
		return 0
	}
	return end + crc32.Size
}
