package online

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
)

const (
	keepAnswer  = time.Hour
	keepFailure = 10 * time.Minute
	maxAsking   = 16 // at once, for each cache
)

// cache remembers a bounded number of answers, and asks for each only once at a time.
type cache[T any] struct {
	capacity int
	flights  singleflight.Group
	asking   *semaphore.Weighted

	mu      sync.RWMutex
	answers map[string]answer[T]
}

type answer[T any] struct {
	value T
	until time.Time
}

func newCache[T any](capacity int) *cache[T] {
	return &cache[T]{capacity: capacity, asking: semaphore.NewWeighted(maxAsking), answers: map[string]answer[T]{}}
}

func (c *cache[T]) peek(key string) (value T, known bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if a := c.answers[key]; time.Now().Before(a.until) {
		return a.value, true
	}
	return value, false
}

// get returns the answer, and asks for it if need be. One that ask is not sure of is soon forgotten.
func (c *cache[T]) get(ctx context.Context, key string, ask func(context.Context) (_ T, sure bool)) T {
	shared, _, _ := c.flights.Do(key, func() (any, error) {
		value, known := c.peek(key)
		if known || c.asking.Acquire(ctx, 1) != nil {
			return value, nil
		}
		defer c.asking.Release(1)
		ctx, cancel := context.WithTimeout(ctx, lookupTime)
		defer cancel()
		keep := keepFailure
		if value, known = ask(ctx); known {
			keep = keepAnswer
		}
		c.put(key, answer[T]{value, time.Now().Add(keep)})
		return value, nil
	})
	return shared.(T)
}

// put makes room by dropping an answer at random.
func (c *cache[T]) put(key string, a answer[T]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.answers, key)
	for other := range c.answers {
		if len(c.answers) < c.capacity {
			break
		}
		delete(c.answers, other)
	}
	c.answers[key] = a
}
