// Package folder owns a node's data folder: its format version, its domain, its secrets, and where Badger's files go.
package folder

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// Format is the version of everything stored. A folder with a higher one is refused untouched.
const Format = 1

// What a folder holds.
const (
	manifestFile = "node.json"
	keyFile      = "server.key"
	TokenFile    = "admin.token"
	urlFile      = "node.url"
	storeDir     = "badger"
)

// Folder is a data folder that this version can read.
type Folder struct {
	Path       string
	Domain     signing.Domain
	Key        *signing.Key
	AdminToken string
}

type manifest struct {
	Format int            `json:"format"`
	Domain signing.Domain `json:"domain"`
}

// ErrAbsent says that no node has been made in the folder.
var ErrAbsent = errors.New("no node has been made there")

// Load reads a folder without changing it.
func Load(path string) (*Folder, error) {
	m, err := readManifest(path)
	if err != nil {
		return nil, err
	}
	f := &Folder{Path: path, Domain: m.Domain}
	pem, err := os.ReadFile(filepath.Join(path, keyFile))
	if err == nil {
		f.Key, err = signing.ParseKey(pem)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the server key %s: %w", filepath.Join(path, keyFile), err)
	}
	f.AdminToken, err = ReadToken(filepath.Join(path, TokenFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil // EnsureToken makes another
	}
	return f, err
}

func readManifest(path string) (m manifest, err error) {
	file := filepath.Join(path, manifestFile)
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(filepath.Join(path, storeDir)); err == nil {
			return m, fmt.Errorf("%s holds data but no %s; put that file back", path, manifestFile)
		}
		return m, fmt.Errorf("data folder %s: %w", path, ErrAbsent)
	}
	if err != nil {
		return m, err
	}
	err = json.Unmarshal(protocol.TrimBOM(text), &m)
	switch {
	case m.Format > Format:
		return m, fmt.Errorf("data folder %s has format %d, newer than this version's %d; run a newer beacon", path, m.Format, Format)
	case err != nil || m.Format < 1 || m.Domain == "":
		return m, fmt.Errorf("%s is damaged: it must be JSON with a format and a domain", file)
	}
	return m, nil
}

// Create makes a node in path. The manifest comes last, so a start that was cut short can be repeated.
func Create(path string, domain signing.Domain) (*Folder, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	text, err := json.Marshal(manifest{Format, domain}, jsontext.Multiline(true))
	if err != nil {
		return nil, err
	}
	for _, file := range []struct {
		name    string
		content []byte
	}{{keyFile, signing.NewKey().PEM()}, {manifestFile, append(text, '\n')}} {
		if err := WriteNew(filepath.Join(path, file.name), file.content); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	return Load(path)
}

// StoreDir is where Badger's files go.
func (f *Folder) StoreDir() string { return filepath.Join(f.Path, storeDir) }

// EnsureToken makes an admin token if there is none, so deleting the file and restarting replaces it.
func (f *Folder) EnsureToken() error {
	if f.AdminToken != "" {
		return nil
	}
	f.AdminToken = "ba_" + rand.Text()
	return WriteNew(filepath.Join(f.Path, TokenFile), []byte(f.AdminToken+"\n"))
}

// ReadToken reads a file that holds one token.
func ReadToken(file string) (string, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	words := strings.Fields(string(protocol.TrimBOM(text)))
	if len(words) != 1 {
		return "", fmt.Errorf("%s must hold one token and nothing else", file)
	}
	return words[0], nil
}

// Announce records where the running node listens, until the returned function is called.
func (f *Folder) Announce(url string) (withdraw func(), err error) {
	file := filepath.Join(f.Path, urlFile)
	return func() { _ = os.Remove(file) }, Replace(file, []byte(url+"\n"))
}

// RunningURL returns what the node in path announced.
func RunningURL(path string) (string, error) {
	url, err := ReadToken(filepath.Join(path, urlFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("no node is running in %s", path)
	}
	return url, err
}
