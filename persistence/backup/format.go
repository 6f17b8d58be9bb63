// Package backup owns the backup file: one consistent copy of a node, server key included.
//
// The file is a line of magic, then length-prefixed fields: a JSON header, then each key with its value and expiry, then
// an empty key. It ends with the SHA-256 of all that came before.
package backup

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/persistence/folder"
	"beacon/persistence/store"
	"beacon/runtime/signing"
)

const magic = "beacon backup\n"

// Header describes a backup.
type Header struct {
	Format    int            `json:"format"`
	Domain    signing.Domain `json:"domain"`
	ServerKey string         `json:"server_key"` // private, in PEM
	Seq       uint64         `json:"seq"`
}

// partBytes is how much is read from the store, or committed to it, at a time.
const partBytes = 4 << 20

// Write copies a node as of one commit, while it goes on running.
func Write(to io.Writer, db *store.Store, notary *signing.Notary) error {
	view, err := db.LongView()
	if err != nil {
		return err
	}
	defer view.Close()
	header, err := json.Marshal(Header{folder.Format, notary.Domain, string(notary.Key.PEM()), view.Seq})
	if err != nil {
		return err
	}
	sum := sha256.New()
	part := store.AppendField([]byte(magic), header)
	for next := store.Key(nil); ; part = part[:0] {
		var writes []store.Write
		if writes, next, err = view.Export(next, partBytes); err != nil {
			return err
		}
		for _, w := range writes {
			part = store.AppendField(store.AppendField(part, []byte(w.Key)), w.Value)
			part = binary.AppendUvarint(part, uint64(max(0, w.Expires.Unix())))
		}
		if next == nil {
			part = append(part, 0)
		}
		if sum.Write(part); next == nil {
			part = sum.Sum(part)
		}
		if _, err := to.Write(part); err != nil || next == nil {
			return err
		}
	}
}

// ErrDamaged says that a file is not whole.
var ErrDamaged = errors.New("the backup is cut short or altered")

// maxField is above any value that Badger takes, and keeps a damaged length from exhausting memory.
const maxField = 1 << 29

// reader hashes what it reads. After the first error every read gives nothing.
type reader struct {
	from *bufio.Reader
	sum  hash.Hash
	err  error
}

func (r *reader) ReadByte() (byte, error) {
	b, err := r.from.ReadByte()
	r.sum.Write([]byte{b})
	return b, err
}

func (r *reader) number() (n uint64) {
	if r.err == nil {
		n, r.err = binary.ReadUvarint(r)
	}
	return n
}

func (r *reader) bytes(n uint64) []byte {
	if r.err == nil && n > maxField {
		r.err = ErrDamaged
	}
	if r.err != nil {
		return nil
	}
	field := make([]byte, n)
	_, r.err = io.ReadFull(r.from, field)
	r.sum.Write(field)
	return field
}

// Read checks a backup, and passes its writes to use as it goes. They count only if it returns no error.
func Read(from io.Reader, use func([]store.Write) error) (header Header, err error) {
	r := &reader{from: bufio.NewReaderSize(from, 64<<10), sum: sha256.New()}
	if string(r.bytes(uint64(len(magic)))) != magic {
		return header, errors.New("it is not a Beacon backup")
	}
	if json.Unmarshal(r.bytes(r.number()), &header) != nil {
		return header, ErrDamaged
	}
	if header.Format > folder.Format {
		return header, fmt.Errorf("the backup has format %d, newer than this version's %d", header.Format, folder.Format)
	}
	for more := true; more; {
		var writes []store.Write
		if writes, more = r.part(); r.err != nil {
			return header, fmt.Errorf("%w (%w)", ErrDamaged, r.err)
		}
		if err := use(writes); err != nil {
			return header, err
		}
	}
	stated, _ := io.ReadAll(io.LimitReader(r.from, sha256.Size+1))
	if !bytes.Equal(stated, r.sum.Sum(nil)) {
		return header, ErrDamaged
	}
	return header, nil
}

func (r *reader) part() (writes []store.Write, more bool) {
	for size := 0; size < partBytes; {
		w := store.Write{Key: r.bytes(r.number())}
		if len(w.Key) == 0 {
			return writes, false
		}
		w.Value = r.bytes(r.number())
		if expires := r.number(); expires != 0 {
			w.Expires = time.Unix(int64(expires), 0)
		}
		writes, size = append(writes, w), size+len(w.Key)+len(w.Value)
	}
	return writes, true
}
