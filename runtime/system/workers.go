package system

import "sync"

// Proto.Actor starts a goroutine whenever an idle actor gets a message, and that goroutine's stack then has to grow,
// which costs more than most messages do. So goroutines are kept, and the one that last ran is used first.

// maxIdleWorkers bounds those that are kept. There is no bound on those that run.
const maxIdleWorkers = 256

var workers struct {
	sync.Mutex
	idle []chan func()
}

// Go runs work on a goroutine of its own.
func Go(work func()) {
	workers.Lock()
	n := len(workers.idle) - 1
	if n < 0 {
		workers.Unlock()
		go serve(work)
		return
	}
	next := workers.idle[n]
	workers.idle = workers.idle[:n]
	workers.Unlock()
	next <- work
}

func serve(work func()) {
	for next := make(chan func(), 1); ; work = <-next {
		work()
		workers.Lock()
		wanted := len(workers.idle) < maxIdleWorkers
		if wanted {
			workers.idle = append(workers.idle, next)
		}
		workers.Unlock()
		if !wanted {
			return
		}
	}
}

// dispatcher implements actor.Dispatcher on Go.
type dispatcher struct{}

func (dispatcher) Schedule(work func()) { Go(work) }

// Throughput is how many messages an actor takes before it lets others run. This is Proto.Actor's own figure.
func (dispatcher) Throughput() int { return 300 }
