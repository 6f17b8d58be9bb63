package folder

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// WriteNew creates a file with mode 0600, whole and synced, or fails with fs.ErrExist. It never overwrites.
func WriteNew(path string, content []byte) error { return WriteNewWith(path, writing(content)) }

// WriteNewWith is WriteNew for what write produces. If that fails there is no file.
func WriteNewWith(path string, write func(io.Writer) error) error { return place(path, write, os.Link) }

// Replace is WriteNew for a file that may exist. A reader sees the old content or the new.
func Replace(path string, content []byte) error { return place(path, writing(content), os.Rename) }

func writing(content []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
}

func place(path string, write func(io.Writer) error, move func(from, to string) error) error {
	dir := filepath.Dir(path)
	temp, err := os.CreateTemp(dir, ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if err = errors.Join(write(temp), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := move(temp.Name(), path); err != nil {
		return err
	}
	return SyncNames(dir)
}

// SyncNames makes it durable which files a folder has.
func SyncNames(dir string) error {
	if runtime.GOOS == "windows" { // which cannot sync a folder
		return nil
	}
	parent, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}

// Sync syncs the files in dir that have one of the extensions. One that goes meanwhile needs none.
func Sync(dir string, extensions ...string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !slices.Contains(extensions, filepath.Ext(entry.Name())) {
			continue
		}
		file, failure := os.OpenFile(filepath.Join(dir, entry.Name()), os.O_RDWR, 0)
		if failure == nil {
			failure = errors.Join(file.Sync(), file.Close())
		}
		if !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// Used returns the bytes that the files under path take on the disk. One that goes meanwhile is not counted.
func Used(path string) (bytes int64) {
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			bytes += allocated(info)
		}
		return nil
	})
	return bytes
}
