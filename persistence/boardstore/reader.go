package boardstore

import (
	"errors"
	"iter"
	"time"

	"beacon/persistence/store"
	"beacon/runtime/board"
)

// ErrSlow says that a read ran past its deadline.
var ErrSlow = errors.New("the read took too long")

// Reader reads one view. After its first failure every record reads as absent and every scan ends, so whoever made it
// checks Err once, before believing anything.
type Reader struct {
	View     *store.View
	Deadline time.Time // for scans; zero for none
	Err      error
}

// Read runs a query on a view of its own. A failure to read outranks what the query made of it.
func Read[T any](db *store.Store, query func(*Reader) (T, error)) (T, error) {
	return store.Read(db, func(view *store.View) (T, error) {
		r := &Reader{View: view}
		result, err := query(r)
		if r.Err != nil {
			err = r.Err
		}
		return result, err
	})
}

// Load reads one record from a view of its own.
func (s Slot[T]) Load(db *store.Store) (T, error) {
	return Read(db, func(r *Reader) (T, error) { return s.Get(r), nil })
}

// Get reads a record.
func (s Slot[T]) Get(r *Reader) (record T) {
	if r.Err == nil {
		_, r.Err = r.View.Get(store.Key(s), func(value []byte) error { return decode(value, &record) })
	}
	return record
}

// scan is Cursor.Scan within the deadline. visit may use the reader.
func (r *Reader) scan(cursor store.Cursor, prefix, from store.Key, visit func(store.Key, []byte) bool) {
	err := cursor.Scan(prefix, from, func(key store.Key, value []byte) (bool, error) {
		if r.Err == nil && !r.Deadline.IsZero() && time.Until(r.Deadline) < 0 {
			r.Err = ErrSlow
		}
		return r.Err == nil && visit(key, value), nil
	})
	if r.Err == nil {
		r.Err = err
	}
}

func (r *Reader) scanOnce(prefix, from store.Key, backwards bool, visit func(store.Key, []byte) bool) {
	cursor := r.View.Cursor(prefix, backwards)
	defer cursor.Close()
	r.scan(cursor, prefix, from, visit)
}

// Names yields a directory's names that come after one.
func (r *Reader) Names(d Directory, after string) iter.Seq[string] {
	return func(yield func(string) bool) {
		r.scanOnce(store.Key(d), append(store.Key(d.Entry(after)), 0), false, func(key store.Key, _ []byte) bool { return yield(key.NameAfter(len(d))) })
	}
}

// Reports yields those that wait, by message, from one on.
func (r *Reader) Reports(from board.Place, after string) iter.Seq[board.Report] {
	return records[board.Report](r, index('!'), append(store.Key(Report(from, after)), 0))
}

func records[T any](r *Reader, prefix, from store.Key) iter.Seq[T] {
	return func(yield func(T) bool) {
		r.scanOnce(prefix, from, false, func(_ store.Key, value []byte) bool {
			var record T
			r.Err = decode(value, &record)
			return r.Err == nil && yield(record)
		})
	}
}

// Room reads a room. The lobby is there before anyone has posted, so that nobody can take it.
func (r *Reader) Room(name string) board.Room { return OrLobby(name, Room(name).Get(r)) }

// OrLobby is Reader.Room for a record that has been read already.
func OrLobby(name string, room board.Room) board.Room {
	if name == board.Lobby {
		room.Name = name
	}
	return room
}

// Show returns a post as readers get it at a time.
func (r *Reader) Show(p *board.Post, now int64) board.Message {
	var attachments []board.Blob
	for _, id := range p.Blobs {
		attachments = append(attachments, Upload(id).Get(r).At(now))
	}
	return p.Shown(attachments)
}

// OpenSieve returns a log's sieve that is not yet full, made again from the posts since the last that was.
func (r *Reader) OpenSieve(private bool) *board.Sieve {
	sieve, last := new(board.Sieve), board.Place(0)
	r.scanOnce(store.Key(sieves(private)), sieves(private).key(End), true, func(key store.Key, _ []byte) bool {
		last = board.Place(key.LastNumber())
		return false
	})
	for p := range r.Stretch(private, last) {
		sieve.Add(p)
	}
	return sieve
}

// Posting counts, for each of the days from one, the keys with a visible native post that day: those for which it was
// the first such day, and the others.
func (r *Reader) Posting(from int64, days int) (first, returning []int) {
	first, returning = make([]int, days), make([]int, days)
	seen := map[string]bool{}
	for i := range days {
		day := from + int64(i)
		for key := range r.Names(Posters(day), "") {
			if Tally(key, day).Get(r) == 0 {
				continue
			}
			if seen[key] || r.postedBefore(key, from) {
				returning[i]++
			} else {
				first[i]++
			}
			seen[key] = true
		}
	}
	return first, returning
}

// postedBefore reads one tally, unless all that the key posted on its first day has been hidden.
func (r *Reader) postedBefore(key string, limit int64) bool {
	for day := Debut(key).Get(r); day > 0 && day < limit; day++ {
		if Tally(key, day).Get(r) > 0 {
			return true
		}
	}
	return false
}
