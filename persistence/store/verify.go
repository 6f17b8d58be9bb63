package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/pb"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/badger/v4/y"
	"google.golang.org/protobuf/proto"
)

// VerifyTables reads the tables of a closed store, changes nothing, and returns an error for each that is damaged.
// It comes before Open, since Badger meets some damage with a panic in a goroutine of its own.
func VerifyTables(dir string) (damage []error) {
	path := filepath.Join(dir, badger.ManifestFilename)
	file, err := os.Open(path)
	if err != nil {
		return []error{err}
	}
	defer file.Close()
	manifest, _, err := badger.ReplayManifestFile(file, 0, badger.DefaultOptions(dir).WithLogger(nil))
	if err != nil {
		return []error{fmt.Errorf("%s is damaged: %w", path, err)}
	}
	for _, id := range slices.Sorted(maps.Keys(manifest.Tables)) {
		path := table.NewFilename(id, dir)
		if content, err := os.ReadFile(path); err != nil {
			damage = append(damage, err)
		} else if !soundIndex(content) || !soundBlocks(content, id, manifest.Tables[id]) {
			damage = append(damage, errors.New(path+" is damaged: a checksum does not match"))
		}
	}
	return damage
}

// soundIndex checks the end of a table, where Badger would exit on a wrong length: the index, then its checksum, each
// followed by its length.
func soundIndex(content []byte) bool {
	stated, rest := cutLast(content)
	index, _ := cutLast(rest)
	var sum pb.Checksum
	return index != nil && proto.Unmarshal(stated, &sum) == nil && sum.Algo == pb.Checksum_CRC32C && y.VerifyChecksum(index, &sum) == nil
}

func cutLast(content []byte) (field, rest []byte) {
	end := int64(len(content) - 4)
	if end < 0 {
		return nil, nil
	}
	start := end - int64(binary.BigEndian.Uint32(content[end:]))
	if start < 0 {
		return nil, nil
	}
	return content[start:end], content[:start]
}

func soundBlocks(content []byte, id uint64, listed badger.TableManifest) (sound bool) {
	defer func() { _ = recover() }() // Badger parses a block before it checks it
	t, err := table.OpenInMemoryTable(content, id, &table.Options{Compression: listed.Compression, BlockSize: badger.DefaultOptions("").BlockSize})
	return err == nil && t.VerifyChecksum() == nil
}
