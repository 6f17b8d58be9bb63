package boardstore

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"strings"

	"github.com/go-json-experiment/json"

	"beacon/persistence/store"
	"beacon/runtime/board"
)

// Save returns the write that stores a record. A signed post's cost is mostly the bytes that it syncs, so the large
// records that each one writes are packed. The rest are JSON.
func (s Slot[T]) Save(record *T) store.Write {
	w := store.Write{Key: store.Key(s)}
	switch record := any(record).(type) {
	case *board.Post:
		w.Value = encodePost(record)
	case *board.Account:
		numbers, texts := accountFields(record)
		w.Value = pack(make([]byte, 0, 160), numbers[:], texts[:])
	case *board.Totals:
		w.Value = pack(make([]byte, 0, 64), new(totalsFields(record))[:], nil)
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
	case *board.Account:
		numbers, texts := accountFields(record)
		return unpack(value, numbers[:], texts[:])
	case *board.Totals:
		return unpack(value, new(totalsFields(record))[:], nil)
	case *[]byte:
		*record = bytes.Clone(value)
	default:
		if json.Unmarshal(value, record) != nil {
			return store.ErrDamaged
		}
	}
	return nil
}

func accountFields(a *board.Account) ([11]*int64, [5]*string) {
	return [...]*int64{
			&a.Since, &a.Seen, &a.Posts, &a.Native, &a.Simulated, &a.Day, &a.Used, &a.Incoming, &a.ReadGrants, &a.Untallied.Day, &a.Untallied.Posts,
		},
		[...]*string{&a.ID, &a.Current, &a.Untallied.Key, &a.PublicKey, &a.Handle}
}

func totalsFields(t *board.Totals) [15]*int64 {
	return [...]*int64{
		&t.Messages, &t.Rooms, &t.Agents, &t.TextBytes, &t.ImportedMessages, &t.SimulationMessages, &t.SimulationPostingAgents,
		&t.NativeMessages, &t.NativePostingAgents, &t.Day, &t.Used, &t.Incoming, &t.Sequence, &t.Corrections, &t.ReadGrants,
	}
}

// packedPost is the parts of a post that are stored in another form.
type packedPost struct {
	flags, place, toRoot int64
	blobs                string
	before, after        string // the signed payload, around the text if that is in it as it is
}

const hiddenFlag, curatedFlag, splicedFlag = 1, 2, 4

func (k *packedPost) fields(p *board.Post) ([6]*int64, [19]*string) {
	return [...]*int64{&k.flags, &k.place, &k.toRoot, &p.Depth, &p.Sequence, &p.CreatedAt}, [...]*string{
		&p.ID, &p.Room, &p.Page, &p.Kind, &p.Account, &p.Author, &p.DelegationID, &p.Handle, &p.To, &p.Answers, &p.ReplyTo,
		&p.Reason, &p.SHA256, &p.PublicKey, &p.Signature, &p.Text, &k.before, &k.after, &k.blobs,
	}
}

func encodePost(p *board.Post) []byte {
	k := packedPost{place: int64(p.Place), toRoot: int64(p.Place - p.Root), blobs: strings.Join(p.Blobs, " ")}
	var spliced bool
	if k.before, k.after, spliced = strings.Cut(p.SignedPayload, p.Text); spliced {
		k.flags |= splicedFlag
	}
	if p.Hidden {
		k.flags |= hiddenFlag
	}
	if p.Curated {
		k.flags |= curatedFlag
	}
	numbers, texts := k.fields(p)
	return pack(make([]byte, 0, 128+len(p.Text)+len(k.before)+len(k.after)+2*len(p.Signature)), numbers[:], texts[:])
}

func decodePost(value []byte, p *board.Post) error {
	var k packedPost
	numbers, texts := k.fields(p)
	err := unpack(value, numbers[:], texts[:])
	p.Hidden, p.Curated, p.Place, p.Root = k.flags&hiddenFlag != 0, k.flags&curatedFlag != 0, board.Place(k.place), board.Place(k.place-k.toRoot)
	if p.SignedPayload = k.before; k.flags&splicedFlag != 0 {
		p.SignedPayload = k.before + p.Text + k.after
	}
	if k.blobs != "" {
		p.Blobs = strings.Fields(k.blobs)
	}
	return err
}

// Each packed text begins with one of these.
const (
	repeated = iota // it is the text before it, or for the first, empty
	verbatim
	digits // it is an id or a hash, and its bytes follow
)

func pack(value []byte, numbers []*int64, texts []*string) []byte {
	for _, n := range numbers {
		value = binary.AppendUvarint(value, uint64(*n))
	}
	previous := ""
	for _, text := range texts {
		switch {
		case *text == previous:
			value = append(value, repeated)
		case board.IsID(*text) || board.IsFingerprint(*text):
			value, _ = hex.AppendDecode(append(value, digits, byte(len(*text)/2)), []byte(*text))
		default:
			value = store.AppendField(append(value, verbatim), *text)
		}
		previous = *text
	}
	return value
}

func unpack(value []byte, numbers []*int64, texts []*string) error {
	f, whole := store.Fields{Rest: value}, string(value) // the verbatim texts are parts of this one copy
	for _, n := range numbers {
		*n = int64(f.Number())
	}
	previous := ""
	for _, text := range texts {
		switch f.Number() {
		case repeated:
		case verbatim:
			n := len(f.Bytes())
			previous = whole[len(value)-len(f.Rest)-n:][:n]
		case digits:
			previous = hex.EncodeToString(f.Bytes())
		default:
			return store.ErrDamaged
		}
		*text = previous
	}
	return f.Err
}
