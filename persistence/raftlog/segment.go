package raftlog

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/raft"

	"beacon/persistence/folder"
)

const extension = ".log"

// segment is one file, named for its first entry. It has records, and then zeros.
type segment struct {
	file *os.File
	base uint64
	ends []int64 // of its records
	size int64   // with the zeros
}

func (s *segment) next() uint64 { return s.base + uint64(len(s.ends)) }

func (s *segment) start(record int) int64 {
	if record == 0 {
		return 0
	}
	return s.ends[record-1]
}

func (s *segment) end() int64 { return s.start(len(s.ends)) }

func createSegment(dir string, base uint64) (*segment, error) {
	file, err := os.OpenFile(filepath.Join(dir, fmt.Sprintf("%020d%s", base, extension)), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	return &segment{file: file, base: base}, cmp.Or(err, folder.SyncNames(dir))
}

// readSegment finds the records up to the first that is not whole.
func readSegment(path string) (*segment, error) {
	base, misnamed := strconv.ParseUint(strings.TrimSuffix(filepath.Base(path), extension), 10, 64)
	content, err := os.ReadFile(path)
	if err = cmp.Or(err, misnamed); err != nil {
		return nil, err
	}
	s := &segment{base: base, size: int64(len(content))}
	for entry := new(raft.Log); ; {
		size := parseRecord(content[s.end():], entry)
		if size == 0 || entry.Index != s.next() {
			break
		}
		s.ends = append(s.ends, s.end()+size)
	}
	s.file, err = os.OpenFile(path, os.O_RDWR, 0)
	return s, err
}

func (s *segment) read(index uint64, entry *raft.Log) error {
	start := s.start(int(index - s.base))
	record := make([]byte, s.ends[index-s.base]-start)
	if _, err := s.file.ReadAt(record, start); err != nil {
		return err
	}
	if parseRecord(record, entry) == 0 {
		return fmt.Errorf("entry %d in %s is damaged", index, s.file.Name())
	}
	return nil
}

// A small append that reaches the end of the file adds zeros for those to come. A large one would only be written twice.
const (
	smallAppend = 16 << 10
	zeroPages   = 256
)

var zeros [4096]byte

func (s *segment) write(records []byte) error {
	_, err := s.file.WriteAt(records, s.end())
	if end := s.end() + int64(len(records)); end > s.size {
		s.size = end
		// Page by page: Linux would make one large page of a large write, and sync all of that for each append.
		for page := 0; len(records) < smallAppend && page < zeroPages && err == nil; page++ {
			_, err = s.file.WriteAt(zeros[:], s.size)
			s.size += int64(len(zeros))
		}
	}
	return err
}

// cut keeps so many records.
func (s *segment) cut(records int) error {
	s.ends = s.ends[:records]
	s.size = s.end()
	return errors.Join(s.file.Truncate(s.size), s.file.Sync())
}

// A record is a checksum of the rest, the size of the data, the index, the term, the time, the type and the data.
const headerBytes = 4 + 4 + 8 + 8 + 8 + 1

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func appendRecord(dst []byte, entry *raft.Log) []byte {
	start := len(dst)
	dst = binary.BigEndian.AppendUint64(dst, uint64(len(entry.Data))) // the checksum takes its upper half
	for _, n := range [...]uint64{entry.Index, entry.Term, uint64(entry.AppendedAt.UnixMilli())} {
		dst = binary.BigEndian.AppendUint64(dst, n)
	}
	dst = append(append(dst, byte(entry.Type)), entry.Data...)
	binary.BigEndian.PutUint32(dst[start:], crc32.Checksum(dst[start+4:], castagnoli))
	return dst
}

// parseRecord returns the size of the record that content begins with, or 0 if it has none.
func parseRecord(content []byte, entry *raft.Log) int64 {
	if len(content) < headerBytes {
		return 0
	}
	size := headerBytes + int64(binary.BigEndian.Uint32(content[4:]))
	if size > int64(len(content)) || binary.BigEndian.Uint32(content) != crc32.Checksum(content[4:size], castagnoli) {
		return 0
	}
	*entry = raft.Log{
		Index: binary.BigEndian.Uint64(content[8:]), Term: binary.BigEndian.Uint64(content[16:]),
		AppendedAt: time.UnixMilli(int64(binary.BigEndian.Uint64(content[24:]))), Type: raft.LogType(content[32]), Data: content[headerBytes:size],
	}
	return size
}
