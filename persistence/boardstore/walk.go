package boardstore

import (
	"bytes"
	"container/heap"
	"iter"
	"math"

	"beacon/persistence/store"
	"beacon/runtime/board"
)

// End is after every place.
const End board.Place = math.MaxInt64

// Course is the way through the posts: those after a place, oldest first, or all of them, newest first.
type Course struct {
	After     board.Place
	Backwards bool
	NotBy     string // an account whose posts in a room's list are passed over without being read
}

func (c Course) start() board.Place {
	if c.Backwards {
		return End
	}
	return c.After + 1
}

func (c Course) precedes(a, b board.Place) bool { return a < b != c.Backwards }

// source is one list on its way through a merge.
type source struct {
	list   List
	ahead  []board.Place
	resume board.Place // 0 once the list has no more
	want   int
}

type merge struct {
	Course
	sources []*source
}

func (m *merge) Len() int           { return len(m.sources) }
func (m *merge) Less(i, j int) bool { return m.precedes(m.sources[i].ahead[0], m.sources[j].ahead[0]) }
func (m *merge) Swap(i, j int)      { m.sources[i], m.sources[j] = m.sources[j], m.sources[i] }
func (m *merge) Push(s any)         { m.sources = append(m.sources, s.(*source)) }

func (m *merge) Pop() any {
	last := m.sources[len(m.sources)-1]
	m.sources = m.sources[:len(m.sources)-1]
	return last
}

// Places yields once each place that is in any of the lists. They share a cursor, so there may be thousands of them.
func (r *Reader) Places(course Course, lists ...List) iter.Seq[board.Place] {
	return func(yield func(board.Place) bool) {
		cursors, m := map[byte]store.Cursor{}, &merge{Course: course}
		for _, list := range lists {
			if _, open := cursors[list[0]]; !open {
				cursors[list[0]] = r.View.Cursor(store.Key{list[0]}, course.Backwards)
				defer cursors[list[0]].Close()
			}
		}
		refill := func(s *source) {
			if len(s.ahead) == 0 && s.resume != 0 {
				r.fetch(cursors[s.list[0]], s, initials(course.NotBy))
			}
			if len(s.ahead) > 0 {
				heap.Push(m, s)
			}
		}
		for _, list := range lists {
			refill(&source{list: list, resume: course.start(), want: max(2, 52/len(lists))})
		}
		for previous := board.Place(0); m.Len() > 0 && r.Err == nil; {
			s := heap.Pop(m).(*source)
			if s.ahead[0] != previous && !yield(s.ahead[0]) {
				return
			}
			previous, s.ahead = s.ahead[0], s.ahead[1:]
			refill(s)
		}
	}
}

// fetch reads ahead, further each time.
func (r *Reader) fetch(cursor store.Cursor, s *source, unwanted []byte) {
	from := s.list.key(s.resume)
	s.resume = 0
	r.scan(cursor, store.Key(s.list), from, func(key store.Key, author []byte) bool {
		if len(author) > 0 && bytes.Equal(author, unwanted) {
			return true
		}
		if len(s.ahead) == s.want {
			s.resume = board.Place(key.LastNumber())
			return false
		}
		s.ahead = append(s.ahead, board.Place(key.LastNumber()))
		return true
	})
	s.want = min(4*s.want, 256)
}

// Posts yields the posts that are in any of the lists, the private ones only if those are wanted.
func (r *Reader) Posts(course Course, private bool, lists ...List) iter.Seq[*board.Post] {
	return func(yield func(*board.Post) bool) {
		for place := range r.Places(course, lists...) {
			if place.Private() && !private {
				continue
			}
			p := Post(place).Get(r)
			if p.Place == 0 && r.Err == nil {
				r.Err = store.ErrDamaged
			}
			if r.Err != nil || !yield(&p) {
				return
			}
		}
	}
}

// Stretch yields a log's posts after a place.
func (r *Reader) Stretch(private bool, after board.Place) iter.Seq[*board.Post] {
	return r.Sift(Course{After: after}, private, board.Search{})
}

// Sift yields a log's posts, but for runs in which the sieves show that a search would find nothing.
func (r *Reader) Sift(course Course, private bool, search board.Search) iter.Seq[*board.Post] {
	return func(yield func(*board.Post) bool) {
		log := Log(private)
		cursor := r.View.Cursor(store.Key(log), course.Backwards)
		defer cursor.Close()
		more := true
		r.runs(course, private, search, func(after, last board.Place) bool {
			from := after + 1
			if course.Backwards {
				from = last
			}
			r.scan(cursor, store.Key(log), log.key(from), func(key store.Key, value []byte) bool {
				if place := board.Place(key.LastNumber()); place <= after || place > last {
					return false
				}
				p := new(board.Post)
				r.Err = decodePost(value, p)
				more = r.Err == nil && yield(p)
				return more
			})
			return more
		})
	}
}

// runs visits the stretches of a log that a search must read. The newest has no sieve yet, and is always among them.
func (r *Reader) runs(course Course, private bool, search board.Search, visit func(after, last board.Place) bool) {
	if search == (board.Search{}) {
		visit(course.After, End)
		return
	}
	may, list, more := search.Sifter(), sieves(private), true
	// A run lies between two sieves, and belongs to the later one. Going backwards that one has been passed.
	edge, wanted := course.After, true
	if course.Backwards {
		edge = End
	}
	r.scanOnce(store.Key(list), list.key(course.start()), course.Backwards, func(key store.Key, bits []byte) bool {
		if len(bits) != board.SieveBytes {
			r.Err = store.ErrDamaged
			return false
		}
		at, passes := board.Place(key.LastNumber()), may(bits)
		if course.Backwards && wanted || !course.Backwards && passes {
			more = visit(min(edge, at), max(edge, at))
		}
		edge, wanted = at, passes
		return more
	})
	switch {
	case more && !course.Backwards:
		visit(edge, End)
	case more && wanted:
		visit(0, edge)
	}
}

// both yields the posts of two sequences in one order.
func both(course Course, a, b iter.Seq[*board.Post]) iter.Seq[*board.Post] {
	return func(yield func(*board.Post) bool) {
		next, stop := iter.Pull(b)
		defer stop()
		other, more := next()
		for p := range a {
			for ; more && course.precedes(other.Place, p.Place); other, more = next() {
				if !yield(other) {
					return
				}
			}
			if !yield(p) {
				return
			}
		}
		for more && yield(other) {
			other, more = next()
		}
	}
}
