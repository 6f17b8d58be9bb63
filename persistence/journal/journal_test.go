package journal_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"beacon/persistence/journal"
	"beacon/persistence/store"
)

// disk holds each commit until the test gives its result.
type disk struct {
	commits []int // writes in each
	results chan error
}

func (d *disk) commit(b *journal.Batch) error {
	d.commits = append(d.commits, len(b.Writes))
	return <-d.results
}

func batch(version uint64) *journal.Batch {
	return &journal.Batch{Head: store.Head{Version: version}, Writes: make([]store.Write, 1)}
}

func TestBatchesThatWaitShareOneSync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &disk{results: make(chan error)}
		var committed []uint64
		j := journal.Start(d.commit, func(b *journal.Batch, _ time.Duration) { committed = append(committed, b.Version) }, func(err error) { t.Error(err) })
		defer j.Close()
		for version := range uint64(5) {
			j.Append(batch(version + 1))
			synctest.Wait()
		}
		if len(committed) != 0 {
			t.Fatal("a batch was reported before its sync returned")
		}
		d.results <- nil
		d.results <- nil
		synctest.Wait()
		if len(d.commits) != 2 || d.commits[1] != 4 || committed[0] != 1 || committed[1] != 5 {
			t.Errorf("commits of %v writes, reported as versions %v", d.commits, committed)
		}
	})
}

func TestNothingCommitsAfterAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &disk{results: make(chan error)}
		var failure error
		j := journal.Start(d.commit, func(*journal.Batch, time.Duration) { t.Error("a batch was reported") }, func(err error) { failure = err })
		defer j.Close()
		j.Append(batch(1))
		synctest.Wait()
		j.Append(batch(2))
		d.results <- errors.New("no space")
		j.Append(batch(3))
		synctest.Wait()
		if failure == nil || len(d.commits) != 1 {
			t.Errorf("%d commits, failure %v", len(d.commits), failure)
		}
	})
}
