package folder

import (
	"os"
	"path/filepath"
)

// tight is more than Badger's write-ahead logs ever hold. With this much free they need not be looked at.
const tight = 256 << 20

// Free returns the bytes that the node in path can still write. On a tight disk that leaves out the size of Badger's
// write-ahead logs, which it copies into tables unasked, also when it opens and closes.
func Free(path string) (int64, error) { return free(path, filepath.Join(path, storeDir)) }

// FreeInStore is Free for one who knows only where Badger's files are.
func FreeInStore(dir string) (int64, error) { return free(dir, dir) }

func free(path, storeDir string) (int64, error) {
	bytes, err := available(path)
	if err == nil && bytes < tight {
		bytes = max(0, bytes-UsedBy(storeDir, ".mem"))
	}
	return bytes, err
}

// UsedBy is Used for the files in dir that have one extension.
func UsedBy(dir, extension string) (bytes int64) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == extension {
			bytes += Used(filepath.Join(dir, entry.Name()))
		}
	}
	return bytes
}
