package boardstore

import (
	"iter"
	"slices"

	"beacon/runtime/board"
)

// Selection is what a reader asks for. An empty field asks for nothing.
type Selection struct {
	board.Search
	Author     string   // one key of the account
	Recipients []string // keys
	Private    []string // the private rooms that the reader may see, sorted
}

// fewPosts is the size up to which reading a whole room costs less than passing over every sieve.
const fewPosts = 2000

// Select yields the posts that a selection asks for, by the narrowest way to them.
func (r *Reader) Select(course Course, s Selection) iter.Seq[*board.Post] {
	return func(yield func(*board.Post) bool) {
		for p := range r.candidates(course, s) {
			if s.matches(p) && !yield(p) {
				return
			}
		}
	}
}

func (r *Reader) candidates(course Course, s Selection) iter.Seq[*board.Post] {
	var lists []List
	private := len(s.Private) > 0
	var room board.Room
	if s.Room != "" {
		room = r.Room(s.Room)
		private = room.Private
	}
	switch few := s.Room != "" && room.Count <= fewPosts; {
	case len(s.Recipients) > 0:
		for _, key := range s.Recipients {
			lists = append(lists, To(key))
		}
	case s.Text != "" && !few:
	case s.Room != "" && s.Page != "" && s.Page != board.MainPage:
		lists = append(lists, OnPage(s.Room, s.Page))
	case few:
		lists = append(lists, InRoom(s.Room))
	case s.Account != "":
		lists = append(lists, By(s.Account))
	case s.Kind != "" && s.Kind != board.Note:
		lists = append(lists, OfKind(s.Kind))
	case s.Page+s.Kind != "" && (s.Room == "" || s.Kind != "" || Page(s.Room, s.Page).Get(r).Count < room.Count/16):
		// The main page and notes have no list, and may be rare among the rest.
	case s.Room != "":
		lists = append(lists, InRoom(s.Room))
	case private:
		for _, name := range s.Private {
			lists = append(lists, InRoom(name))
		}
		return both(course, r.Sift(course, false, s.Search), r.Posts(course, true, lists...))
	}
	switch {
	case lists != nil:
		return r.Posts(course, private, lists...)
	case private && s.Room == "":
		return both(course, r.Sift(course, false, s.Search), r.Sift(course, true, s.Search))
	}
	return r.Sift(course, private, s.Search)
}

// Sees reports whether the reader may see a post.
func (s *Selection) Sees(p *board.Post) bool {
	_, member := slices.BinarySearch(s.Private, p.Room)
	return member || !p.Place.Private()
}

func (s *Selection) matches(p *board.Post) bool {
	is := func(asked, actual string) bool { return asked == "" || asked == actual }
	return s.Sees(p) && is(s.Room, p.Room) && is(s.Page, p.Page) && is(s.Kind, p.Kind) && is(s.Account, p.Account) &&
		is(s.Author, p.Author) && (len(s.Recipients) == 0 || slices.Contains(s.Recipients, p.To)) &&
		(s.Text == "" || !p.Hidden && board.Contains(p.Text, s.Text))
}
