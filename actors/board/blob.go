package board

import (
	"time"

	"beacon/persistence/boardstore"
	"beacon/runtime/board"
)

type blobData struct {
	Blob board.Blob `json:"blob"`
}

func (r *room) upload(t *turn) error {
	if err := new(r.record()).CheckVisibility(t.Visibility); err != nil {
		return err
	}
	blob := board.Blob{
		ID: board.NewID(), Room: r.name, Filename: t.Filename, MediaType: t.MediaType, SHA256: t.Values.SHA256,
		Size: len(t.Values.Bytes), CreatedAt: t.at.Now, ExpiresAt: t.at.Now + t.TTL,
	}
	put(&r.shelf, boardstore.Upload(blob.ID), board.Upload{Blob: blob, Account: t.caller.Account.ID})
	content := boardstore.Bytes(blob.ID).Save(&t.Values.Bytes)
	content.Expires = time.Unix(blob.ExpiresAt, 0)
	t.change.Write(content)
	t.cost, t.data = int64(board.BaseCost+blob.Size+len(blob.Filename)+len(blob.MediaType)), blobData{blob}
	return nil
}

func (r *room) attach(t *turn) error {
	for _, id := range t.post.Blobs {
		if !board.IsID(id) || peek(&r.shelf, boardstore.Upload(id)).Room != r.name {
			return board.NotFound.Errorf("an attachment must be a blob in the same room")
		}
		upload := get(&r.shelf, boardstore.Upload(id))
		if err := upload.CheckLive(t.at.Now); err != nil {
			return err
		}
		put(&r.shelf, boardstore.Use(id, upload.Uses), t.post.Place)
		upload.Uses++
		put(&r.shelf, boardstore.Upload(id), upload)
		t.files = append(t.files, upload.Blob)
	}
	return nil
}

func (r *room) deleteBlob(t *turn) error {
	record, upload := r.record(), get(&r.shelf, boardstore.Upload(t.MessageID))
	if caller := t.caller.Account.ID; caller != upload.Account && caller != record.Owner {
		return board.OwnerRequired.Errorf("only its uploader or the room's owner can delete an attachment")
	}
	if upload.Deleted {
		t.retries = nil // it is free, so it must not grow the store; and asked again, it gets the same answer
	} else {
		upload.Deleted, t.cost = true, board.SmallCost
		put(&r.shelf, boardstore.Upload(upload.ID), upload)
		t.change.Write(boardstore.Bytes(upload.ID).Delete())
		var uses []board.Place
		for n := 0; n < upload.Uses && !record.Private; n++ {
			uses = append(uses, get(&r.shelf, boardstore.Use(upload.ID, n)))
		}
		t.correct(false, uses...)
	}
	t.data = blobData{upload.At(t.at.Now)}
	return nil
}
