package backup

import (
	"errors"
	"io"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/persistence/catalog"
	"beacon/persistence/folder"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// Restore fills an empty folder from a backup, or leaves it as it was.
//
// A restore goes back in time, so it voids every API key, since one may have been replaced after the backup, and it
// records the time between as a gap, which it returns.
func Restore(from io.Reader, path string, now time.Time) (lost protocol.Gap, err error) {
	err = folder.Fill(path, func(storeDir string) (_ signing.Domain, _ *signing.Key, err error) {
		db, err := store.Open(storeDir)
		if err != nil {
			return "", nil, err
		}
		defer func() { err = errors.Join(err, db.Close()) }()
		commit := func(seq uint64, writes []store.Write) error {
			return db.Commit(store.Head{Version: db.Head().Version + 1, Seq: seq}, writes)
		}
		header, err := Read(from, func(writes []store.Write) error {
			if err := voidKeys(writes); err != nil {
				return err
			}
			return commit(0, writes)
		})
		if err != nil {
			return "", nil, err
		}
		if lost = (protocol.Gap{From: header.Seq + 1, To: uint64(now.UnixMicro())}); lost.To < lost.From {
			return "", nil, errors.New("this machine's clock is behind the backup's, so the node would give out a seq twice; set the clock")
		}
		gaps, err := store.Read(db, pulselog.LoadGaps)
		if err != nil {
			return "", nil, err
		}
		key, err := signing.ParseKey([]byte(header.ServerKey))
		return header.Domain, key, errors.Join(err, commit(lost.To, []store.Write{append(gaps, lost).Save()}))
	})
	return lost, err
}

func voidKeys(writes []store.Write) error {
	for i, w := range writes {
		if store.Space(w.Key[0]) != store.Entities {
			continue
		}
		var e catalog.Entity
		if err := json.Unmarshal(w.Value, &e); err != nil {
			return ErrDamaged
		}
		e.KeyHash = ""
		writes[i] = catalog.Save(w.Key, e)
	}
	return nil
}
