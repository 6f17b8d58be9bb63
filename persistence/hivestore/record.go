package hivestore

import (
	"bytes"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/persistence/store"
	"beacon/runtime/hive"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

// Record is an event as it is stored. Any number of goroutines may read one.
type Record struct {
	Seq       uint64
	Channel   string // its id, or ""
	JSON      []byte // the event
	Ephemeral bool   // Logged found it, and it is in no log

	value  []byte
	name   string // the channel's
	parse  sync.Once
	parsed *nostr.Event
}

// NewRecord returns the record of an event, in a channel or the zero Channel.
func NewRecord(seq uint64, e *nostr.Event, c hive.Channel) *Record {
	value := store.AppendField(store.AppendField(make([]byte, 0, 512+len(e.Content)*5/4), c.ID), protocol.Fold(c.Name))
	r := decode(seq, e.AppendJSON(value))
	r.parse.Do(func() { r.parsed = r.spell(*e) })
	return r
}

// decode keeps the value.
func decode(seq uint64, value []byte) *Record {
	fields := store.Fields{Rest: value}
	r := &Record{Seq: seq, Channel: string(fields.Bytes()), name: string(fields.Bytes()), value: value}
	if r.JSON = fields.Rest; fields.Err != nil {
		panic(fields.Err)
	}
	return r
}

// Logged returns the record that the first of a commit's remaining writes adds to the log, or nil.
func Logged(writes []store.Write) *Record {
	w := writes[0]
	if store.Space(w.Key[0]) != store.HiveLog || w.Delete {
		return nil
	}
	r := decode(w.Key.LastNumber(), w.Value)
	r.Ephemeral = len(writes) > 1 && bytes.Equal(writes[1].Key, w.Key)
	return r
}

// Event returns the event as filters see it: with its channel's id and name as its h tags, however it was written.
func (r *Record) Event() *nostr.Event {
	r.parse.Do(func() {
		var e nostr.Event
		if json.Unmarshal(r.JSON, &e) == nil && nostr.IsKey(e.ID) {
			r.parsed = r.spell(e)
		}
	})
	if r.parsed == nil {
		panic(store.ErrDamaged)
	}
	return r.parsed
}

func (r *Record) spell(e nostr.Event) *nostr.Event {
	if r.Channel != "" {
		others := slices.DeleteFunc(slices.Clone(e.Tags), func(tag []string) bool { return len(tag) > 0 && tag[0] == "h" })
		e.Tags = append(others, []string{"h", r.Channel}, []string{"h", r.name})
	}
	return &e
}

// Save returns the writes that store the record. An ephemeral event is deleted as it is written, so those who follow
// the journal see it, on every node, and Badger does not.
func (r *Record) Save() []store.Write {
	log := store.Write{Key: logKey(r.Seq), Value: r.value}
	if nostr.Ephemeral(r.Event().Kind) {
		return []store.Write{log, {Key: log.Key, Delete: true}}
	}
	return append(r.Findable(), log)
}

// Findable returns the writes by which a query finds the record. One with an address has a copy outside the log.
func (r *Record) Findable() []store.Write {
	e := r.Event()
	writes := append(make([]store.Write, 0, 12), store.Write{Key: idKey(e.ID), Value: number(r.Seq)})
	at := positionOf(e.CreatedAt, e.ID, r.Seq)
	for _, term := range r.terms() {
		writes = append(writes, store.Write{Key: append(term.key(), at[:]...)})
	}
	if address := e.Address(); address != "" {
		writes = append(writes, store.Write{Key: addressKey(address), Value: number(r.Seq)}, store.Write{Key: keptKey(r.Seq), Value: r.value})
	}
	return writes
}

// Withdraw undoes Findable. The record stays in the log, for subscribers that have yet to get there.
func (r *Record) Withdraw() []store.Write {
	writes := r.Findable()
	for i, w := range writes {
		writes[i] = store.Write{Key: w.Key, Delete: true}
	}
	return writes
}

// Held reports whether an event has been stored.
func Held(values Values, id string) bool { return values.Value(idKey(id)) != nil }

// Holder returns the record at an address, or nil.
func Holder(values Values, address string) *Record {
	if seq := numberAt(values, addressKey(address)); seq != 0 {
		return decode(seq, values.Value(keptKey(seq)))
	}
	return nil
}

// Load returns the record at a seq, or nil if retention has taken it.
func (v View) Load(seq uint64) *Record {
	for _, k := range []func(uint64) store.Key{logKey, keptKey} {
		if value := v.Value(k(seq)); value != nil {
			return decode(seq, value)
		}
	}
	return nil
}

// After yields the log's records after a seq, in order.
func (v View) After(seq uint64) iter.Seq[*Record] {
	return v.records(store.NewKey(store.HiveLog), logKey(seq+1))
}

// Kept yields the records that hold an address.
func (v View) Kept() iter.Seq[*Record] { return v.records(key(store.HiveState, kept), nil) }

func (v View) records(prefix, from store.Key) iter.Seq[*Record] {
	return func(yield func(*Record) bool) {
		for k, value := range v.scan(prefix, from) {
			if !yield(decode(k.LastNumber(), bytes.Clone(value))) {
				return
			}
		}
	}
}

// Cut returns the last seq that retention has deleted.
func (v View) Cut() uint64 { return numberAt(v, key(store.HiveState, cut)) }

// Trim is for upkeep.Log. It remembers the id of an event that is not yet too old to send, or that could fold twice.
func Trim(view *store.View, from, upto uint64) (writes []store.Write, err error) {
	defer catch(&err)
	for r := range (View{view}).After(from - 1) {
		if r.Seq > upto {
			break
		}
		writes = append(writes, store.Write{Key: logKey(r.Seq), Delete: true})
		if e := r.Event(); e.Address() == "" {
			writes = append(writes, r.Withdraw()...)
			if lapses := time.Unix(e.CreatedAt, 0).Add(hive.Skew + time.Minute); time.Now().Before(lapses) {
				writes = append(writes, store.Write{Key: idKey(e.ID), Expires: lapses})
			}
		}
	}
	return append(writes, store.Write{Key: key(store.HiveState, cut), Value: number(upto)}), nil
}

// IndexSize counts the index's entries, but for the ids that Trim left.
func (v View) IndexSize() (entries int) {
	index := store.NewKey(store.HiveIndex)
	v.Sizes(index, index, func(k store.Key, bytes int64) bool {
		if k[1] != ids || bytes > 0 {
			entries++
		}
		return true
	})
	return entries
}
