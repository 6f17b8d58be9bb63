package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"beacon/gateway/client"
	"beacon/persistence/folder"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

const defaultURL = "http://127.0.0.1:8080"

// nodeFlags are shared by every command that calls a node as an entity or a stranger.
type nodeFlags struct {
	URL    string `env:"BEACON_URL" default:"http://127.0.0.1:8080" help:"The node."`
	Domain string `env:"BEACON_DOMAIN" placeholder:"NAME" help:"The node's domain, if it is not the host in --url."`
	Keys   string `env:"BEACON_KEYS" placeholder:"DIR" help:"Where keys are kept. Default: beacon in your config folder."`
	JSON   bool   `help:"Print JSON, one value to a line."`
}

// keyring is the keys for one node. <entity>.key is a private key and <entity>.token its API key; <beacon>.owner names
// the entity of a beacon that has another handle.
type keyring struct {
	*client.Client
	dir string
}

// keyring keeps each address's keys apart, so that an API key goes only to the node that issued it.
func (f *nodeFlags) keyring() (*keyring, error) {
	c, err := client.New(cmp.Or(f.URL, defaultURL))
	if err != nil {
		return nil, err
	}
	c.Domain = signing.Domain(protocol.Fold(f.Domain))
	c.Waiting = func(cause error, pause time.Duration) {
		if pause >= time.Second {
			note("%v; trying again in %s", cause, pause.Round(time.Second))
		}
	}
	root := f.Keys
	if root == "" {
		config, err := os.UserConfigDir()
		if err != nil {
			return nil, fmt.Errorf("%w; say where keys go with --keys", err)
		}
		root = filepath.Join(config, "beacon")
	}
	host := protocol.Fold(c.URL().Hostname())
	if host == "127.0.0.1" || host == "::1" {
		host = "localhost"
	}
	node := host + "_" + cmp.Or(c.URL().Port(), c.URL().Scheme) + c.URL().Path
	return &keyring{c, filepath.Join(root, url.QueryEscape(node))}, nil
}

// as returns a client that acts as the owner of a beacon, or as a stranger if that is "".
func (f *nodeFlags) as(beacon string) (*client.Client, error) {
	k, err := f.keyring()
	if err != nil {
		return nil, err
	}
	if beacon != "" {
		_, err = k.loadOwner(beacon)
	}
	return k.Client, err
}

func (k *keyring) path(handle, extension string) string {
	return filepath.Join(k.dir, handle+extension)
}

// loadOwner takes on the keys of a beacon's entity, and returns its handle.
func (k *keyring) loadOwner(beacon string) (string, error) {
	entity := protocol.Fold(beacon)
	if err := protocol.CheckHandle("the beacon's handle", entity); err != nil {
		return "", errNoKey{err}
	}
	if owner, err := folder.ReadToken(k.path(entity, ".owner")); !errors.Is(err, fs.ErrNotExist) {
		if entity = owner; err != nil {
			return "", err
		}
	}
	err := k.load(entity)
	if errors.Is(err, fs.ErrNotExist) {
		err = errNoKey{fmt.Errorf("there is no key for %s in %s; run: %s acquire %[1]s", entity, k.dir, self())}
	}
	return entity, err
}

type errNoKey struct{ error }

func (k *keyring) load(entity string) error {
	pem, err := os.ReadFile(k.path(entity, ".key"))
	if err != nil {
		return err
	}
	if k.Key, err = signing.ParseKey(pem); err != nil {
		return fmt.Errorf("cannot use %s: %w", k.path(entity, ".key"), err)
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
	return grant.APIKey, k.save(entity, ".token", grant.APIKey)
}

// create writes a private key before anything can depend on it. One that is there already is kept, and used.
func (k *keyring) create(entity string) error {
	if err := os.MkdirAll(k.dir, 0o700); err != nil {
		return err
	}
	if err := folder.WriteNew(k.path(entity, ".key"), signing.NewKey().PEM()); err != nil && !errors.Is(err, fs.ErrExist) {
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
