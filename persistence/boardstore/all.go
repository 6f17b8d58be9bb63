package boardstore

import (
	"iter"

	"beacon/persistence/store"
	"beacon/runtime/board"
)

// These scans are for the offline check. They pass over every version of a record, which a running node never does.

// AllWork yields every work item.
func AllWork(r *Reader) iter.Seq[board.Work] { return all(r, Work("")) }

// AllGrants yields every grant.
func AllGrants(r *Reader) iter.Seq[board.Grant] { return all(r, Grant("")) }

// AllUploads yields every attachment's description.
func AllUploads(r *Reader) iter.Seq[board.Upload] { return all(r, Upload("")) }

// tagged is the length of what all keys of one kind share.
const tagged = 2

func all[T any](r *Reader, like Slot[T]) iter.Seq[T] {
	return records[T](r, store.Key(like[:tagged]), nil)
}

// ListingPrefixes has the prefix of each kind of key that AppendListings makes.
func ListingPrefixes() (prefixes []List) {
	for _, list := range []List{InRoom(""), OnPage("", ""), OfKind(""), By(""), To(""), Answering(""), InThread(0)} {
		prefixes = append(prefixes, list[:tagged])
	}
	return prefixes
}
