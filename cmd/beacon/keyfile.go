package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"beacon/persistence/folder"
	"beacon/runtime/signing"
)

// Private keys on disk, whichever protocol they are for.

type keysFlag struct {
	Keys string `env:"BEACON_KEYS" placeholder:"DIR" help:"Where keys are kept. Default: beacon in your config folder."`
}

func (f keysFlag) keyRoot() (string, error) {
	if f.Keys != "" {
		return f.Keys, nil
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("%w; say where keys go with --keys", err)
	}
	return filepath.Join(config, "beacon"), nil
}

// keyFolder returns a folder among the keys, and makes it first if need be.
func (f keysFlag) keyFolder(parts ...string) (string, error) {
	root, err := f.keyRoot()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, filepath.Join(parts...))
	return dir, os.MkdirAll(dir, 0o700)
}

// createKey writes a private key before anything can depend on it, unless there is one, and reports whether it did.
func createKey(file string, key []byte) (bool, error) {
	if _, err := os.Stat(file); err == nil {
		return false, nil // and the folder need not be writable
	}
	err := folder.WriteNew(file, key)
	if errors.Is(err, fs.ErrExist) {
		return false, nil // another process came first
	}
	return err == nil, err
}

// errNoKey says that the user has no key of some name.
type errNoKey struct{ error }

// readKey reads an Ed25519 key, or names the command that would make it.
func readKey(dir, name, maker string) (*signing.Key, error) {
	key, err := parseFile(filepath.Join(dir, name+".key"), signing.ParseKey)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errNoKey{fmt.Errorf("there is no key for %s in %s; run: %s %s %[1]s", name, dir, self(), maker)}
	}
	return key, err
}
