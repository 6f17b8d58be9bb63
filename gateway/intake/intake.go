// Package intake bounds the memory that large requests take while they are read, before the core can admit them.
package intake

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Small is the size up to which a request is read without waiting.
const Small = 64 << 10

// ErrTooLarge says that a request passed its limit.
var ErrTooLarge = errors.New("the request is too large")

// Intake is shared by all of a listener's connections.
type Intake struct {
	room     *semaphore.Weighted
	capacity int
}

// New returns an intake that holds up to capacity bytes of large requests.
func New(capacity int) *Intake { return &Intake{semaphore.NewWeighted(int64(capacity)), capacity} }

var buffers = sync.Pool{New: func() any { return new(Request) }}

// Request is a request's bytes, until Release.
type Request struct {
	bytes.Buffer
	from  *Intake
	held  int64
	limit io.LimitedReader
}

// Read reads a request of up to limit bytes. If it proves large, wait is called with the function that waits for room,
// and says how long that may take.
func (in *Intake) Read(from io.Reader, limit int, wait func(acquire func(context.Context) error) error) (*Request, error) {
	r := buffers.Get().(*Request)
	r.from, r.limit = in, io.LimitedReader{R: from, N: int64(min(limit, Small)) + 1}
	_, err := r.ReadFrom(&r.limit)
	if err == nil && r.Len() > Small && limit > Small {
		cost := int64(min(limit, in.capacity))
		if err = wait(func(ctx context.Context) error { return in.room.Acquire(ctx, cost) }); err == nil {
			r.held, r.limit.N = cost, int64(limit-Small)
			_, err = r.ReadFrom(&r.limit)
		}
	}
	if err == nil && r.Len() > limit {
		err = ErrTooLarge
	}
	if err != nil {
		r.Release()
		return nil, err
	}
	return r, nil
}

// Release gives the memory back.
func (r *Request) Release() {
	if r.held > 0 {
		r.from.room.Release(r.held)
	}
	r.Reset()
	r.held, r.limit.R = 0, nil
	buffers.Put(r)
}
