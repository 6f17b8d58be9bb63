package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// What a folder of secrets holds, beside a server key and an admin token.
const (
	authorityFile    = "authority.crt"
	authorityKeyFile = "authority.key"
)

// Secrets are what the nodes of a cluster share.
type Secrets struct {
	Authority  *signing.Authority
	Key        *signing.Key
	AdminToken string
}

// CreateSecrets fills an empty or absent folder, with a server key and everything else new.
func CreateSecrets(path string, key *signing.Key) error {
	if entries, _ := os.ReadDir(path); len(entries) > 0 {
		return fmt.Errorf("%s is not empty, and new secrets would lock the nodes that have the old ones out", path)
	}
	authorityKey := signing.NewKey()
	authority, err := signing.NewAuthority(authorityKey, time.Now())
	if err = errors.Join(err, os.MkdirAll(path, 0o700)); err != nil {
		return err
	}
	for name, content := range map[string][]byte{
		authorityFile: authority, authorityKeyFile: authorityKey.PEM(), keyFile: key.PEM(), TokenFile: []byte(newToken() + "\n"),
	} {
		err = errors.Join(err, WriteNew(filepath.Join(path, name), content))
	}
	return err
}

// LoadSecrets reads what CreateSecrets made.
func LoadSecrets(path string) (s Secrets, err error) {
	file := filepath.Join(path, authorityFile)
	certificate, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return s, fmt.Errorf("there is no %s: make the secrets once with `beacon cluster init`, and copy them to every node: %w", file, ErrAbsent)
	}
	authorityKey, badKey := readKey("the authority's key", filepath.Join(path, authorityKeyFile))
	if err = errors.Join(err, badKey); err != nil {
		return s, err
	}
	if s.Authority, err = signing.ParseAuthority(protocol.TrimBOM(certificate), authorityKey); err != nil {
		return s, fmt.Errorf("cannot read %s: %w", file, err)
	}
	if s.Key, err = readKey("the server key", filepath.Join(path, keyFile)); err != nil {
		return s, err
	}
	s.AdminToken, err = ReadToken(filepath.Join(path, TokenFile))
	return s, err
}
