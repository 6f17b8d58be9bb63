package folder

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
)

// WriteNew creates a file with mode 0600, whole and synced, or fails with fs.ErrExist. It never overwrites.
func WriteNew(path string, content []byte) error { return place(path, content, os.Link) }

// Replace is WriteNew for a file that may exist. A reader sees the old content or the new.
func Replace(path string, content []byte) error { return place(path, content, os.Rename) }

func place(path string, content []byte, move func(from, to string) error) error {
	dir := filepath.Dir(path)
	temp, err := os.CreateTemp(dir, ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(content)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := move(temp.Name(), path); err != nil || runtime.GOOS == "windows" { // which cannot sync a folder
		return err
	}
	parent, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}
