package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"beacon/gateway/client"
	"beacon/persistence/folder"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// keyring is the keys for one node or cluster, in a folder for each address. <entity>.key is a private key,
// <entity>.token its API key, and <entity>.node the domain and server key of the node that issued that; <beacon>.owner
// names the entity of a beacon that has another handle.
type keyring struct {
	*client.Client
	flags *keyFlags
	root  string
	dir   string // the folder in use
}

func (f *keyFlags) keyring() (*keyring, error) {
	c, err := f.client()
	if err != nil {
		return nil, err
	}
	root, err := f.keyRoot()
	if err != nil {
		return nil, err
	}
	k := &keyring{Client: c, flags: f, root: root}
	k.dir = k.folderOf(c.URL())
	return k, nil
}

// as returns a client that acts as the owner of a beacon, or as a stranger if that is "".
func (f *keyFlags) as(ctx context.Context, beacon string) (*client.Client, error) {
	k, err := f.keyring()
	if err != nil {
		return nil, err
	}
	if beacon != "" {
		_, err = k.loadOwner(ctx, beacon)
	}
	return k.Client, err
}

func (k *keyring) path(handle, extension string) string {
	return filepath.Join(k.dir, handle+extension)
}

// loadOwner takes on the keys of a beacon's entity, and returns its handle.
func (k *keyring) loadOwner(ctx context.Context, beacon string) (string, error) {
	beacon = protocol.Fold(beacon)
	if err := protocol.CheckHandle("the beacon's handle", beacon); err != nil {
		return "", misuse{errNoKey{err}}
	}
	found, err := k.locate(ctx, beacon)
	if err == nil && !found && len(k.URLs()) > 1 {
		err = k.repin(ctx, beacon)
	}
	if err != nil {
		return "", err
	}
	entity, node, err := k.owner(beacon)
	if err != nil {
		return "", err
	}
	if err = k.load(entity); err == nil && node == "" {
		_ = k.saveNode(ctx, entity) // a folder that cannot be written still serves its own address
	}
	return entity, err
}

func (k *keyring) load(entity string) (err error) {
	if k.Key, err = readKey(k.dir, entity, "acquire"); err != nil {
		return err
	}
	saved, _ := folder.ReadToken(k.path(entity, ".token")) // without one, the first refusal logs in
	k.SetAPIKey(saved)
	k.Renew = func(ctx context.Context, stale string) (string, error) { return k.renew(ctx, entity, stale) }
	return nil
}

// renew logs in, unless another process has: each login ends the other's streams.
func (k *keyring) renew(ctx context.Context, entity, stale string) (string, error) {
	lock := flock.New(k.path(entity, ".lock"), flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()
	if saved, err := folder.ReadToken(k.path(entity, ".token")); err == nil && saved != stale {
		return saved, nil
	}
	grant, err := k.Login(ctx)
	if err != nil {
		return "", err
	}
	return grant.APIKey, k.saveGrant(ctx, entity, grant)
}

func (k *keyring) saveGrant(ctx context.Context, entity string, grant *protocol.Grant) error {
	if err := k.save(entity, ".token", grant.APIKey); err != nil {
		return err
	}
	return k.saveNode(ctx, entity)
}

func (k *keyring) saveNode(ctx context.Context, entity string) error {
	d, err := k.Discovery(ctx)
	if err != nil {
		return err
	}
	return k.save(entity, ".node", nodeName(d))
}

// create takes on an entity's key, which is made if there is none.
func (k *keyring) create(entity string) error {
	if err := os.MkdirAll(k.dir, 0o700); err != nil {
		return err
	}
	if _, err := createKey(k.path(entity, ".key"), signing.NewKey().PEM()); err != nil {
		return err
	}
	return k.load(entity)
}

func (k *keyring) save(handle, extension, word string) error {
	return folder.Replace(k.path(handle, extension), []byte(word+"\n"))
}

// disown forgets an owner that a beacon had on an earlier node at the same address.
func (k *keyring) disown(beacon string) error {
	if err := os.Remove(k.path(beacon, ".owner")); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
