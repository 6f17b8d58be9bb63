// Package folder owns a node's data folder: its format version, its domain, its secrets, and where Badger's files go.
package folder

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"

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
	lockFile     = "node.lock"
	storeDir     = "badger"
	RaftDir      = "raft" // of a cluster's member
)

// Folder is a data folder that this version can read.
type Folder struct {
	Path       string
	Domain     signing.Domain
	Key        *signing.Key
	Generation string // new with each restore, which voids every challenge and stream token
	AdminToken string
}

type manifest struct {
	Format     int            `json:"format"`
	Domain     signing.Domain `json:"domain"`
	Generation string         `json:"generation"`
}

// ErrAbsent says that no node has been made in the folder.
var ErrAbsent = errors.New("no node has been made there")

// Load reads a folder without changing it.
func Load(path string) (*Folder, error) {
	m, err := readManifest(path)
	if err != nil {
		return nil, err
	}
	f := &Folder{Path: path, Domain: m.Domain, Generation: m.Generation}
	if f.Key, err = readKey("the server key", filepath.Join(path, keyFile)); err != nil {
		return nil, err
	}
	f.AdminToken, err = ReadToken(filepath.Join(path, TokenFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil // EnsureToken makes another
	}
	return f, err
}

func readKey(what, file string) (key *signing.Key, err error) {
	pem, err := os.ReadFile(file)
	if err == nil {
		key, err = signing.ParseKey(pem)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s %s: %w", what, file, err)
	}
	return key, nil
}

func (m manifest) text() []byte {
	text, _ := json.Marshal(m, jsontext.Multiline(true)) // a number and two names
	return append(text, '\n')
}

func readManifest(path string) (m manifest, err error) {
	file := filepath.Join(path, manifestFile)
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(filepath.Join(path, storeDir)); err == nil {
			return m, fmt.Errorf("%s holds data but no %s; put that file back, or empty the folder if a restore was cut short", path, manifestFile)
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
func Create(path string, domain signing.Domain, key *signing.Key) (*Folder, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	if err := finish(path, domain, key); err != nil {
		return nil, err
	}
	return Load(path)
}

func finish(path string, domain signing.Domain, key *signing.Key) error {
	if err := WriteNew(filepath.Join(path, keyFile), key.PEM()); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := WriteNew(filepath.Join(path, manifestFile), manifest{Format, domain, rand.Text()}.text()); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Fill makes a node in an empty or absent folder from a store that load writes. If that fails it leaves nothing, and if
// it is killed it leaves data with no manifest, on which no node starts.
func Fill(path string, load func(storeDir string) (signing.Domain, *signing.Key, error)) error {
	entries, absent := os.ReadDir(path)
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != "lost+found" }) {
		return fmt.Errorf("%s is not empty", path)
	}
	dir := filepath.Join(path, storeDir)
	if err := errors.Join(os.MkdirAll(path, 0o700), os.Chmod(path, 0o700), os.Mkdir(dir, 0o700)); err != nil {
		return err
	}
	domain, key, err := load(dir)
	if err == nil {
		return finish(path, domain, key)
	}
	if _ = os.RemoveAll(dir); absent != nil {
		_ = os.Remove(path)
	}
	return err
}

// Notary signs for the node in the folder.
func (f *Folder) Notary() *signing.Notary { return signing.NewNotary(f.Domain, f.Key, f.Generation) }

// SetGeneration records the generation of the cluster that the node has joined.
func (f *Folder) SetGeneration(generation string) error {
	return Replace(filepath.Join(f.Path, manifestFile), manifest{Format, f.Domain, generation}.text())
}

// Clustered reports whether the node has been started as a member of a cluster.
func (f *Folder) Clustered() bool {
	_, err := os.Stat(filepath.Join(f.Path, RaftDir))
	return err == nil
}

// StoreDir is where Badger's files go.
func (f *Folder) StoreDir() string { return filepath.Join(f.Path, storeDir) }

// EnsureToken makes an admin token if there is none, so deleting the file and restarting replaces it.
func (f *Folder) EnsureToken() error {
	if f.AdminToken != "" {
		return nil
	}
	return f.SetToken(newToken())
}

// SetToken replaces the admin token.
func (f *Folder) SetToken(token string) error {
	f.AdminToken = token
	return Replace(filepath.Join(f.Path, TokenFile), []byte(token+"\n"))
}

func newToken() string { return "ba_" + rand.Text() }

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

// Announce records where the running node listens, until the returned function is called or the process ends.
func (f *Folder) Announce(url string) (withdraw func(), err error) {
	file, lock := filepath.Join(f.Path, urlFile), flock.New(filepath.Join(f.Path, lockFile), flock.SetPermissions(0o600))
	if err := Replace(file, []byte(url+"\n")); err != nil {
		return nil, err
	}
	return func() { _, _ = os.Remove(file), lock.Close() }, lock.Lock()
}

// RunningURL returns what the node in path announced. After a kill the address may be another program's, which must
// not be sent the admin token, so it counts only while the node holds its lock.
func RunningURL(path string) (string, error) {
	url, err := ReadToken(filepath.Join(path, urlFile))
	if err == nil {
		lock := flock.New(filepath.Join(path, lockFile))
		defer lock.Close()
		if unheld, err := lock.TryRLock(); !unheld {
			return url, err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return "", fmt.Errorf("no node is running in %s", path)
}
