package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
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
	keyFlags
	JSON bool `help:"Print JSON, one value to a line."`
}

// keyFlags say which node to call, and where its keys are.
type keyFlags struct {
	URL    string `env:"BEACON_URL" default:"http://127.0.0.1:8080" help:"The node, or several nodes of a cluster with commas between them."`
	Domain string `env:"BEACON_DOMAIN" placeholder:"NAME" help:"The node's domain, if it is not the host in --url."`
	Keys   string `env:"BEACON_KEYS" placeholder:"DIR" help:"Where keys are kept. Default: beacon in your config folder."`
}

// keyring is the keys for one node or cluster, in a folder for each address. <entity>.key is a private key,
// <entity>.token its API key, and <entity>.node the domain and server key of the node that issued that; <beacon>.owner
// names the entity of a beacon that has another handle.
type keyring struct {
	*client.Client
	flags *keyFlags
	root  string
	dir   string // the folder in use
}

func (f *keyFlags) client() (*client.Client, error) {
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
	c.Refused = report
	return c, nil
}

func (f *keyFlags) keyring() (*keyring, error) {
	c, err := f.client()
	if err != nil {
		return nil, err
	}
	root := f.Keys
	if root == "" {
		config, err := os.UserConfigDir()
		if err != nil {
			return nil, fmt.Errorf("%w; say where keys go with --keys", err)
		}
		root = filepath.Join(config, "beacon")
	}
	k := &keyring{Client: c, flags: f, root: root}
	k.dir = k.folderOf(c.URL())
	return k, nil
}

// as returns a client that acts as the owner of a beacon, or as a stranger if that is "".
func (f *keyFlags) as(beacon string) (*client.Client, error) {
	k, err := f.keyring()
	if err != nil {
		return nil, err
	}
	if beacon != "" {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		_, err = k.loadOwner(ctx, beacon)
	}
	return k.Client, err
}

func (k *keyring) folderOf(address *url.URL) string {
	host := protocol.Fold(address.Hostname())
	if host == "127.0.0.1" || host == "::1" {
		host = "localhost"
	}
	return filepath.Join(k.root, url.QueryEscape(host+"_"+cmp.Or(address.Port(), address.Scheme)+address.Path))
}

func (k *keyring) path(handle, extension string) string {
	return filepath.Join(k.dir, handle+extension)
}

// owner returns the entity of a beacon, and the node that it is known to have, by the folder in use.
func (k *keyring) owner(beacon string) (entity, node string, err error) {
	if entity, err = folder.ReadToken(k.path(beacon, ".owner")); errors.Is(err, fs.ErrNotExist) {
		entity, err = beacon, nil
	}
	node, _ = folder.ReadToken(k.path(entity, ".node"))
	return entity, node, err
}

func nodeName(d *protocol.Discovery) string { return d.Domain + "/" + d.ServerKey.PublicKey }

// locate turns to the folder that has a beacon of the node that answers, and reports whether there is one; otherwise
// it turns to that address's own. Anyone can name a server key, so the folders of addresses that were not given count
// only for a node whose domain the client believes.
func (k *keyring) locate(ctx context.Context, beacon string) (bool, error) {
	d, err := k.Discovery(ctx)
	if err != nil {
		return false, err
	}
	var dirs []string
	for _, address := range k.URLs() {
		dirs = append(dirs, k.folderOf(address))
	}
	if others, _ := os.ReadDir(k.root); k.Believes(d.Domain) {
		for _, other := range others {
			dirs = append(dirs, filepath.Join(k.root, other.Name()))
		}
	}
	for _, k.dir = range dirs {
		if _, node, _ := k.owner(beacon); node == nodeName(d) {
			return true, nil
		}
	}
	k.dir = k.folderOf(k.URL())
	return false, nil
}

// loadOwner takes on the keys of a beacon's entity, and returns its handle.
func (k *keyring) loadOwner(ctx context.Context, beacon string) (string, error) {
	beacon = protocol.Fold(beacon)
	if err := protocol.CheckHandle("the beacon's handle", beacon); err != nil {
		return "", errNoKey{err}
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
	if err = k.load(entity); errors.Is(err, fs.ErrNotExist) {
		err = errNoKey{fmt.Errorf("there is no key for %s in %s; run: %s acquire %[1]s", entity, k.dir, self())}
	} else if err == nil && node == "" {
		_ = k.saveNode(ctx, entity) // a folder that cannot be written still serves its own address
	}
	return entity, err
}

// repin starts again with the server key that one of the addresses had for a beacon, if any had one: the node that
// answered first is then a stranger among them.
func (k *keyring) repin(ctx context.Context, beacon string) (err error) {
	for _, address := range k.URLs() {
		k.dir = k.folderOf(address)
		if _, node, _ := k.owner(beacon); node != "" {
			if k.Client, err = k.flags.client(); err == nil {
				k.Pin = node[strings.LastIndex(node, "/")+1:]
				_, err = k.Discovery(ctx)
			}
			return err
		}
	}
	k.dir = k.folderOf(k.URL())
	return nil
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
