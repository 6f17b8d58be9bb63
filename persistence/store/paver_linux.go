package store

import (
	"os"

	"golang.org/x/sys/unix"
)

func (p *paver) pave(path string) {
	if path != p.file {
		p.file, p.paved = path, 0
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return
	}
	defer file.Close()
	_ = unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_RANDOM)
	for p.paved > 0 && written(file, p.paved) { // Badger got there first
		p.paved += stretch
	}
	for ok := true; ok && (p.paved < stretch || written(file, p.paved-stretch)); p.paved += stretch {
		ok = mapped(file, p.paved, stretch, unix.PROT_READ|unix.PROT_WRITE, func(pages []byte) bool {
			return unix.Madvise(pages, unix.MADV_RANDOM) == nil && unix.Madvise(pages, unix.MADV_POPULATE_WRITE) == nil &&
				unix.Msync(pages, unix.MS_SYNC) == nil
		})
	}
}

// written reports whether the log reaches an offset. Beyond its end it is all zeros, and its entries have no long run.
func written(file *os.File, offset int64) bool {
	var sample [256]byte
	_, err := file.ReadAt(sample[:], offset)
	return err == nil && sample != [256]byte{}
}

func warmValueLog(path string) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	if end, err := file.Seek(0, unix.SEEK_HOLE); err == nil {
		mapped(file, end/stretch*stretch, lead, unix.PROT_READ, func(pages []byte) bool { return unix.Madvise(pages, unix.MADV_POPULATE_READ) == nil })
	}
}

func mapped(file *os.File, offset int64, length, protection int, use func([]byte) bool) bool {
	pages, err := unix.Mmap(int(file.Fd()), offset, length, protection, unix.MAP_SHARED)
	if err != nil {
		return false
	}
	ok := use(pages)
	return unix.Munmap(pages) == nil && ok
}
