package folder

import (
	"io/fs"

	"golang.org/x/sys/windows"
)

// available returns the bytes that can still be written where path is.
func available(path string) (int64, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return 0, err
	}
	var free uint64
	err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	return int64(free), err
}

func allocated(info fs.FileInfo) int64 { return info.Size() }
