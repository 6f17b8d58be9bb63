package main

import (
	"fmt"
	"os"
	"time"
)

// progress keeps one line of standard error up to date, if that is a terminal and the work takes a while.
type progress struct {
	terminal, shown bool
	last            time.Time
}

func newProgress() *progress {
	info, err := os.Stderr.Stat()
	return &progress{terminal: err == nil && info.Mode()&os.ModeCharDevice != 0, last: time.Now()}
}

func (p *progress) update(format string, args ...any) {
	if p.terminal && time.Since(p.last) > 200*time.Millisecond {
		p.last, p.shown = time.Now(), true
		fmt.Fprintf(os.Stderr, "\r%-70s", fmt.Sprintf(format, args...))
	}
}

func (p *progress) clear() {
	if p.shown {
		p.shown = false
		fmt.Fprintf(os.Stderr, "\r%70s\r", "")
	}
}

// counter shows the bytes written to it as progress.
type counter struct {
	*progress
	doing string
	bytes size
}

func (c *counter) Write(p []byte) (int, error) {
	c.bytes += size(len(p))
	c.update("%s: %s", c.doing, c.bytes)
	return len(p), nil
}
