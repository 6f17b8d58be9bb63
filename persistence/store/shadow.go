package store

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
)

// OpenShadow shows what Open would, and changes nothing in dir. Opening cuts Badger's newest logs off at their first bad
// entry, so it is done in a temporary folder, which has copies of those and links to the rest until Close.
func OpenShadow(dir string) (*Store, error) {
	unlock, err := occupy(dir)
	if err != nil {
		return nil, err
	}
	shadow, err := os.MkdirTemp("", "beacon-check-")
	leave := func() error { return errors.Join(os.RemoveAll(shadow), unlock()) }
	if err == nil {
		err = cast(dir, shadow)
	}
	if err != nil {
		return nil, errors.Join(err, leave())
	}
	// No compaction: Badger empties a table before it deletes it, and the link would empty the original.
	return start(settings(shadow).WithNumCompactors(0).WithNumLevelZeroTablesStall(math.MaxInt), leave)
}

func cast(dir, shadow string) error {
	dir, err := filepath.Abs(dir)
	entries, unread := os.ReadDir(dir)
	if err = cmp.Or(err, unread); err != nil {
		return err
	}
	link := os.Symlink
	if runtime.GOOS == "windows" { // where that takes a privilege
		link = os.Link
	}
	growing := newest(dir, ".vlog")
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		from, to := filepath.Join(dir, entry.Name()), filepath.Join(shadow, entry.Name())
		switch extension := filepath.Ext(from); {
		case entry.Name() == lockFile || entry.IsDir():
		case extension == ".sst", extension == ".vlog" && from != growing && info.Size() >= LargeValue: // an empty log is deleted
			err = link(from, to)
		default:
			err = copySparse(from, to)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copySparse leaves out the zeros, which are most of a killed node's logs.
func copySparse(from, to string) (err error) {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	piece, zeros := make([]byte, 256<<10), make([]byte, 256<<10)
	for at := int64(0); ; {
		n, err := source.Read(piece)
		if errors.Is(err, io.EOF) {
			return target.Truncate(at)
		}
		if err == nil && !bytes.Equal(piece[:n], zeros[:n]) {
			_, err = target.WriteAt(piece[:n], at)
		}
		if at += int64(n); err != nil {
			return err
		}
	}
}
