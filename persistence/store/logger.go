package store

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
)

// logger passes on Badger's warnings, and catches the one failure that Badger logs instead of returning.
type logger struct {
	mu         sync.Mutex
	syncFailed error
}

func (l *logger) Errorf(format string, args ...any) {
	text := strings.TrimSpace(fmt.Sprintf(format, args...))
	if strings.Contains(format, "curlf sync") {
		l.mu.Lock()
		l.syncFailed = errors.New(text)
		l.mu.Unlock()
	}
	slog.Error("badger", "says", text)
}

func (l *logger) takeSyncFailure() (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	err, l.syncFailed = l.syncFailed, nil
	return err
}

func (l *logger) Warningf(format string, args ...any) {
	slog.Warn("badger", "says", strings.TrimSpace(fmt.Sprintf(format, args...)))
}
func (*logger) Infof(string, ...any)  {}
func (*logger) Debugf(string, ...any) {}
