package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"beacon/bench/host"
	"beacon/bench/load"
	"beacon/persistence/folder"
	"beacon/persistence/hitsstore"
	"beacon/persistence/store"
	"beacon/runtime/hits"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

const days = 30

func (o *options) reports(ctx context.Context) error {
	for _, stored := range []int{o.Stored / 100, o.Stored} {
		if err := o.timeReport(ctx, stored); err != nil {
			return err
		}
	}
	return nil
}

// timeReport times the report, and then again with every hit deleted, which shows that it reads none.
func (o *options) timeReport(ctx context.Context, stored int) error {
	server, err := host.NewServer()
	if err != nil {
		return err
	}
	defer server.Close()
	data, err := folder.Create(server.Data(), "localhost", signing.NewKey())
	if err != nil {
		return err
	}
	title := fmt.Sprintf("30-day report over %s hits on %s paths", load.Figure(float64(stored)), load.Figure(paths))
	for _, step := range []struct {
		title   string
		prepare func(*store.Store) error
	}{
		{title, func(db *store.Store) error { return fill(ctx, db, stored) }},
		{title + ", once the hits are deleted", deleteHits},
	} {
		db, err := store.Open(data.StoreDir())
		if err != nil {
			return err
		}
		if err := errors.Join(step.prepare(db), db.Close()); err != nil {
			return err
		}
		n, err := o.start(ctx, server)
		if err != nil {
			return err
		}
		result, err := load.Calls{Count: 9}.Repeat(ctx, func(int, int) error { return n.report(ctx, stored) })
		if err = errors.Join(err, n.Stop()); err != nil {
			return err
		}
		show(step.title, result.Ack.P50, " ms")
	}
	return nil
}

// fill writes a stopped node's hits with the node's own rules and ledger, since ingest takes none over a day old.
func fill(ctx context.Context, db *store.Store, stored int) error {
	limits, _ := protocol.NewLimits(protocol.Swarm) // it fails only for a setting
	random, judge := rand.New(rand.NewPCG(1, 1)), hits.Judge{Evidence: &hits.Evidence{Table: hits.NewTable()}, Host: site}
	for i := range days {
		day := hitsstore.SiteDay{Site: site, Day: hits.DayOf(protocol.At(time.Now())) - hits.Day(i)}
		ledger, err := store.Read(db, func(view *store.View) (*hitsstore.Ledger, error) { return hitsstore.LoadLedger(view, day) })
		if err != nil {
			return err
		}
		head, writes := db.Head(), []store.Write{}
		for left := (stored + i) / days; left > 0; left -= 500 {
			batch, err := hits.ParseBatch(body(random, min(left, 500), day.Day.Start()), day.Day.Start(), limits)
			if err != nil {
				return err
			}
			block := hitsstore.Block{Site: site, Host: site, Day: day.Day}
			for _, claim := range batch.Claims {
				hit, _, _ := judge.Decide(&claim)
				hit.Address = fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64())
				block.Hits = append(block.Hits, hit)
			}
			head.Seq++
			writes = append(writes, hitsstore.SaveBlock(head.Seq, block.Encode()))
			writes = append(writes, ledger.Add(head.Seq, hits.TallyOf(block.Hits), limits.Max(protocol.HitsDayBytes))...)
		}
		head.Version++
		if err := errors.Join(db.Commit(head, writes), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func deleteHits(db *store.Store) error {
	head := db.Head()
	writes, err := store.Read(db, func(view *store.View) ([]store.Write, error) { return hitsstore.Trim(view, 0, head.Seq) })
	if err != nil {
		return err
	}
	head.Version++
	return db.Commit(head, writes)
}
