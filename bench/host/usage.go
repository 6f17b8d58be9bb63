package host

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// ErrLinuxOnly is for a measure that other systems do not offer.
var ErrLinuxOnly = fmt.Errorf("%w: Linux only", errors.ErrUnsupported)

// find returns what the first group of a pattern matches in a file, or "".
func find(file, pattern string) string {
	text, _ := os.ReadFile(file)
	if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}

func (s *Server) proc(file, pattern string) (float64, error) {
	if runtime.GOOS != "linux" {
		return 0, ErrLinuxOnly
	}
	n, err := strconv.ParseFloat(find(fmt.Sprintf("/proc/%d/%s", s.command.Process.Pid, file), pattern), 64)
	if err != nil {
		return 0, fmt.Errorf("the server has ended: %s", s.lastWords())
	}
	return n, nil
}

// Resident returns the bytes of memory that the program occupies, with the files that it has mapped.
func (s *Server) Resident() (float64, error) {
	kib, err := s.proc("status", `VmRSS:\s*(\d+)`)
	return kib * 1024, err
}

// Anonymous is Resident without mapped files, which the kernel can drop at will.
func (s *Server) Anonymous() (float64, error) {
	kib, err := s.proc("status", `RssAnon:\s*(\d+)`)
	return kib * 1024, err
}

// CPU returns the processor time that the program has used.
func (s *Server) CPU() (time.Duration, error) {
	const tick = 10 * time.Millisecond
	user, err := s.proc("stat", `\)(?: \S+){11} (\d+)`)
	system, err2 := s.proc("stat", `\)(?: \S+){12} (\d+)`)
	return time.Duration(user+system) * tick, cmp.Or(err, err2)
}

// Disk returns the bytes allocated to the data folder.
func (s *Server) Disk() (total float64, err error) {
	err = filepath.Walk(s.Data(), func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			total += float64(allocated(info))
		}
		return err
	})
	return total, err
}

// Hardware describes this machine. It names the temporary folder's file system, since on tmpfs a sync is free.
func Hardware() string {
	text := fmt.Sprintf("%d cores", runtime.NumCPU())
	if model := find("/proc/cpuinfo", `model name\s*: (.*)`); model != "" {
		text += " of " + model
	}
	if kib, err := strconv.ParseFloat(find("/proc/meminfo", `MemTotal:\s*(\d+)`), 64); err == nil {
		text += fmt.Sprintf(", %.0f GiB", kib/(1<<20))
	}
	mounts, _ := os.ReadFile("/proc/mounts")
	var point, kind string
	for line := range strings.Lines(string(mounts)) {
		if f := strings.Fields(line); len(f) > 2 && len(f[1]) >= len(point) && strings.HasPrefix(os.TempDir()+"/", strings.TrimSuffix(f[1], "/")+"/") {
			point, kind = f[1], ", data on "+f[2]
		}
	}
	return fmt.Sprintf("%s%s, %s/%s, %s", text, kind, runtime.GOOS, runtime.GOARCH, runtime.Version())
}
