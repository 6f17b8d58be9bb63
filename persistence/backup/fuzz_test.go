package backup_test

import (
	"bytes"
	"crypto/sha256"
	"testing"

	"beacon/persistence/backup"
	"beacon/persistence/store"
)

func FuzzRead(f *testing.F) {
	file := store.AppendField([]byte("beacon backup\n"), `{"format":1,"domain":"localhost","seq":1}`)
	file = append(store.AppendField(store.AppendField(file, "key"), "value"), 0, 0)
	sum := sha256.Sum256(file)
	f.Add(append(file, sum[:]...))
	f.Fuzz(func(t *testing.T, file []byte) {
		_, err := backup.Read(bytes.NewReader(file), func([]store.Write) error { return nil })
		end := max(0, len(file)-sha256.Size)
		if sum := sha256.Sum256(file[:end]); err == nil && !bytes.Equal(sum[:], file[end:]) {
			t.Fatal("a file with a wrong checksum was taken")
		}
	})
}
