// Package intake bounds the memory that large requests take while they are read, before the core can admit them.
package intake

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/bits"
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

// buffers has a pool for each order of room held, so that no request sits in a buffer far larger than it counts for.
var buffers [65]sync.Pool

func pool(held int64) *sync.Pool { return &buffers[bits.Len64(uint64(held))] }

func (in *Intake) borrow(held int64) *Request {
	r, _ := pool(held).Get().(*Request)
	if r == nil {
		r = new(Request)
	}
	r.from, r.held = in, held
	return r
}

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
	r := in.borrow(0)
	r.limit = io.LimitedReader{R: from, N: int64(min(limit, Small)) + 1}
	_, err := r.ReadFrom(&r.limit)
	if err == nil && r.Len() > Small && limit > Small {
		cost := int64(min(limit, in.capacity))
		if err = wait(func(ctx context.Context) error { return in.room.Acquire(ctx, cost) }); err == nil {
			start := r
			r = in.borrow(cost)
			r.Write(start.Bytes())
			start.Release()
			r.limit = io.LimitedReader{R: from, N: int64(limit - Small)}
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
	r.limit.R = nil
	pool(r.held).Put(r)
}
