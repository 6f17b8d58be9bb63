package main

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"beacon/persistence/folder"
	"beacon/runtime/protocol"
)

func (k *keyring) folderOf(address *url.URL) string {
	host := protocol.Fold(address.Hostname())
	if host == "127.0.0.1" || host == "::1" {
		host = "localhost"
	}
	return filepath.Join(k.root, url.QueryEscape(host+"_"+cmp.Or(address.Port(), address.Scheme)+address.Path))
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
