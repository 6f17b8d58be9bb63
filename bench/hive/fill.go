package main

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"beacon/persistence/folder"
	"beacon/persistence/hivestore"
	"beacon/persistence/store"
	"beacon/runtime/hive"
	"beacon/runtime/nostr"
)

// The stored events come ten to the second.
const perSecond = 10

// leastStored is the least --stored at which the small store has 50 events of the rare kind.
const leastStored = 50_000

// authors is the same for both stores. A small run has fewer, so that its small store fills each reply too: a shorter
// reply would be cheaper, whatever is stored.
func (o *options) authors() int { return min(200, o.Stored/10/250) }

// digits makes up the nth of some kind of id.
func digits(of string, n int) string {
	hash := sha256.Sum256(fmt.Append(nil, of, n))
	return hex.EncodeToString(hash[:])
}

// filling is a commit that is being gathered, and the State for its folds. An intent's fold reads nothing.
type filling []store.Write

func (*filling) Get(string) []byte { return nil }

func (f *filling) Put(row string, value []byte) {
	*f = append(*f, store.Write{Key: hivestore.RowKey(row), Value: value})
}

// madeUp returns the nth stored event. One in eight is an intent, and one in a hundred of another kind than 9.
// The first author keeps to hive-logs.
func madeUp(n, authors int, date int64, random *rand.Rand) (*nostr.Event, hive.Channel) {
	author, channel := random.IntN(authors), hive.ReadyMade[1+random.IntN(2)]
	e := &nostr.Event{ID: digits("event", n), Pubkey: digits("author", author), CreatedAt: date, Kind: hive.KindMessage, Sig: digits("r", n) + digits("s", n)}
	e.Content = fmt.Sprintf("This is message %d, which is about as long as most: %s", n, digits("text", n))
	if n%8 == 0 || author == 0 {
		channel, e.Content = hive.Logs, fmt.Sprintf(`{"type":"hive-intent","intent":%q,"for":%q}`, e.Content, e.Pubkey)
	}
	if e.Tags = (nostr.Tags{{"h", channel.ID}, {"p", digits("author", random.IntN(authors))}}); n%100 == 1 {
		e.Kind = 7
	}
	return e, channel
}

// fill writes events into a stopped node's store, as its actor would. To sign a million and have them checked would take
// many minutes, so their signatures are made up; no read looks at those. It returns the first one's date.
func fill(ctx context.Context, data string, events, authors int) (first int64, err error) {
	dir, err := folder.Load(data)
	if err != nil {
		return 0, err
	}
	db, err := store.Open(dir.StoreDir())
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	first = time.Now().Unix() - int64(events/perSecond)
	head, random := db.Head(), rand.New(rand.NewPCG(1, 1))
	var writes filling
	for n := 0; n < events && err == nil; n++ {
		head.Seq++
		e, channel := madeUp(n, authors, first+int64(n/perSecond), random)
		writes = append(writes, hivestore.NewRecord(head.Seq, e, channel).Save()...)
		var m *hive.Message
		if m, err = hive.Read(e); m != nil && err == nil {
			err = (&hive.Turn{State: &writes, Seq: head.Seq}).Fold(m)
		}
		if n%1000 == 999 || n == events-1 {
			head.Version++
			err, writes = errors.Join(err, ctx.Err(), db.Commit(head, writes)), nil
		}
	}
	return first, err
}
