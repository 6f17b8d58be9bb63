package overload

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"
)

// memory is in MiB. The total includes Badger's mapped files, which the kernel takes back at will.
type memory struct{ anonymous, total int }

// watchMemory returns a process's peak when ctx ends. That is zero where there is no /proc.
func watchMemory(ctx context.Context, pid int) (peak memory) {
	for tick := time.Tick(20 * time.Millisecond); ctx.Err() == nil; <-tick {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		field := func(name string) (kib int) {
			_, rest, _ := strings.Cut(string(status), name)
			_, _ = fmt.Sscan(rest, &kib)
			return kib >> 10
		}
		peak = memory{max(peak.anonymous, field("RssAnon:")), max(peak.total, field("VmRSS:"))}
	}
	return peak
}

// raced reports whether the race detector is on, which multiplies memory.
func raced() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
