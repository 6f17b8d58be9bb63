package stream

import (
	"sync"
	"time"
)

var timers sync.Map // *time.Timer to its duration

func init() {
	afterFunc = func(d time.Duration, f func()) *time.Timer {
		timer := time.AfterFunc(d, f)
		timers.Store(timer, d)
		return timer
	}
}

// Pass fires the timers that are running and were set for no longer than d, and returns how many there were.
func Pass(d time.Duration) (fired int) {
	for key, set := range timers.Range {
		if timer := key.(*time.Timer); set.(time.Duration) <= d && timer.Stop() {
			timer.Reset(0)
			timers.Delete(key)
			fired++
		}
	}
	return fired
}
