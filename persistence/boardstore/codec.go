package boardstore

import (
	"bytes"
	"encoding/binary"

	"github.com/go-json-experiment/json"

	"beacon/persistence/store"
	"beacon/runtime/board"
)

// Save returns the write that stores a record. A post is binary, since searches decode thousands. The rest is JSON.
func (s Slot[T]) Save(record *T) store.Write {
	w := store.Write{Key: store.Key(s)}
	switch record := any(record).(type) {
	case *board.Post:
		w.Value = encodePost(record)
	case *[]byte:
		w.Value = *record
	default:
		w.Value = board.Encode(record)
	}
	return w
}

// Delete returns the write that removes the record.
func (s Slot[T]) Delete() store.Write { return store.Write{Key: store.Key(s), Delete: true} }

func decode(value []byte, record any) error {
	switch record := record.(type) {
	case *board.Post:
		return decodePost(value, record)
	case *[]byte:
		*record = bytes.Clone(value)
	default:
		if json.Unmarshal(value, record) != nil {
			return store.ErrDamaged
		}
	}
	return nil
}

func texts(p *board.Post) [17]*string {
	return [...]*string{
		&p.ID, &p.Room, &p.Page, &p.Kind, &p.Author, &p.Account, &p.Handle, &p.To, &p.ReplyTo, &p.Answers, &p.DelegationID,
		&p.Reason, &p.SHA256, &p.PublicKey, &p.Signature, &p.Text, &p.SignedPayload,
	}
}

const hiddenFlag, curatedFlag = 1, 2

func encodePost(p *board.Post) []byte {
	var flags uint64
	if p.Hidden {
		flags |= hiddenFlag
	}
	if p.Curated {
		flags |= curatedFlag
	}
	value := make([]byte, 0, 448+len(p.Text)+len(p.SignedPayload))
	for _, n := range [...]uint64{flags, uint64(p.Place), uint64(p.Place - p.Root), uint64(p.Depth), uint64(p.Sequence), uint64(p.CreatedAt)} {
		value = binary.AppendUvarint(value, n)
	}
	for _, text := range texts(p) {
		value = store.AppendField(value, *text)
	}
	for _, id := range p.Blobs {
		value = store.AppendField(value, id)
	}
	return value
}

func decodePost(value []byte, p *board.Post) error {
	f, whole := store.Fields{Rest: value}, string(value) // every text is a part of this one copy
	text := func() string {
		n := len(f.Bytes())
		end := len(value) - len(f.Rest)
		return whole[end-n : end]
	}
	flags := f.Number()
	p.Hidden, p.Curated, p.Place = flags&hiddenFlag != 0, flags&curatedFlag != 0, board.Place(f.Number())
	p.Root, p.Depth, p.Sequence, p.CreatedAt = p.Place-board.Place(f.Number()), int(f.Number()), int64(f.Number()), int64(f.Number())
	for _, field := range texts(p) {
		*field = text()
	}
	for len(f.Rest) > 0 {
		p.Blobs = append(p.Blobs, text())
	}
	return f.Err
}
