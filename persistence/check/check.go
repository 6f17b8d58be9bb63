// Package check verifies a stopped node's data: every chain and signature, and every index and snapshot against what
// it was made from.
package check

import (
	"bytes"
	"fmt"

	"beacon/persistence/catalog"
	"beacon/persistence/store"
	"beacon/runtime/signing"
)

// Report is what a check found.
type Report struct {
	Valid     bool     `json:"valid"`
	Entities  int      `json:"entities"`
	Beacons   int      `json:"beacons"`
	Revisions int      `json:"revisions"`
	Pulses    int      `json:"pulses"`
	Messages  int      `json:"board_messages"`
	Events    int      `json:"hive_events"`
	Hits      int      `json:"hits"`
	Problems  []string `json:"problems"`
}

const maxProblems = 100

type checker struct {
	Report
	db       *store.Store
	view     *store.View
	notary   *signing.Notary
	progress func(Report)
	// implied counts, for each space that is an index, the keys that the data calls for. Each is looked up, so if the
	// space has that many it has no others.
	implied map[store.Space]int
}

// Run checks a store, and calls progress now and then. Call store.VerifyTables first: Badger's iterators stop at damage
// without saying so.
func Run(db *store.Store, notary *signing.Notary, progress func(Report)) (Report, error) {
	view, err := db.LongView()
	if err != nil {
		return Report{}, err
	}
	defer view.Close()
	c := &checker{db: db, view: view, notary: notary, progress: progress, implied: map[store.Space]int{}}
	for _, part := range []func(){c.entities, c.beacons, c.channels, c.pulses, c.proposals, c.others, c.board, c.hive, c.hits, c.strays} {
		c.survive(part)
	}
	c.Valid = len(c.Problems) == 0
	return c.Report, nil
}

// survive reports a panic as damage: decoders trust the lengths in what the node wrote.
func (c *checker) survive(part func()) {
	defer func() {
		if cause := recover(); cause != nil {
			c.problem("a key or value cannot be read: %v", cause)
		}
	}()
	part()
}

func (c *checker) problem(format string, args ...any) {
	if len(c.Problems) < maxProblems {
		c.Problems = append(c.Problems, fmt.Sprintf(format, args...))
	}
}

// read reports whether something could be read.
func (c *checker) read(what string, err error) bool {
	if err != nil {
		c.problem("%s cannot be read: %v", what, err)
	}
	return err == nil
}

// expect looks for writes that the data implies.
func (c *checker) expect(of, what string, writes ...store.Write) {
	for _, w := range writes {
		if w.Delete {
			continue
		}
		c.implied[store.Space(w.Key[0])]++
		same := false
		_, err := c.view.Get(w.Key, func(value []byte) error {
			same = bytes.Equal(value, w.Value)
			return nil
		})
		if c.read(of, err) && !same {
			c.problem("%s: %s is missing or wrong", of, what)
		}
	}
}

func (c *checker) count(prefix store.Key) (n int) {
	c.view.Sizes(prefix, prefix, func(store.Key, int64) bool {
		n++
		return true
	})
	return n
}

func (c *checker) strays() {
	c.implied[store.Entities], c.implied[store.Revisions] = c.Entities, c.Revisions
	c.implied[store.Claims] += c.count(append(store.NewKey(store.Claims), catalog.Nonces.Name("")...))
	for space, name := range map[store.Space]string{
		store.Entities: "entities", store.Revisions: "revisions", store.Claims: "claimed names", store.Owned: "owned beacons",
		store.Quarantines: "quarantines", store.Members: "memberships", store.Subscribed: "inbox spans",
		store.Channels: "member counts", store.Topics: "topic index entries", store.Dockets: "proposal list entries",
		store.Threads: "posts", store.Endorsers: "endorsers", store.StepStates: "states of steps",
	} {
		if stored := c.count(store.NewKey(space)); stored != c.implied[space] {
			c.problem("there are %d %s where the data calls for %d", stored, name, c.implied[space])
		}
	}
}
