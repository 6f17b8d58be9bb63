package cli

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"beacon/tests/node"
	"beacon/tests/wire"
)

// A drain answers whatever it admitted, so unlike a kill it leaves no pulse stored that its sender did not hear of.
func TestASignalDrainsTheNode(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			n, c, _ := swarm(t)
			poster, piper := c.Acquire("poster", nil), c.Acquire("piper", nil)
			stream, idle, socket := c.Stream("/v1/channels/quiet"), c.Socket(), piper.Socket()
			const most = 100_000
			var posted, piped atomic.Int64
			var load sync.WaitGroup
			load.Go(func() {
				for i := range most {
					if reply, err := poster.Try(http.MethodPost, poster.Path("/pulse"), object{"kind": "count", "payload": i}); err != nil || reply.Status != 200 {
						return
					}
					posted.Add(1)
				}
			})
			load.Go(func() {
				const window = 64
				for i := range most {
					// After a failed write there may still be replies to read.
					_ = socket.Write(object{"op": "pulse", "beacon": piper.Handle, "pulse": object{"kind": "count", "payload": i}})
					if i < window {
						continue
					}
					reply, err := socket.Read()
					if err != nil {
						return
					}
					if reply.Is("type", "ack") {
						piped.Add(1)
					}
				}
			})
			node.Eventually(t, "load", func() bool { return posted.Load() > 10 && piped.Load() > 200 })

			wire.Equal(t, "the exit code", n.Signal(signal), 0)
			load.Wait()
			if _, orderly := stream.Rest(); !orderly {
				t.Error("the stream was cut off")
			}
			_, code := idle.Rest()
			wire.Equal(t, "the close code", code, 1001)
			n.Restart()
			c.HangUp()
			counted(t, poster.Emissions(), int(posted.Load()))
			counted(t, piper.Emissions(), int(piped.Load()))
		})
	}
}

func TestAStalledReaderDoesNotKeepTheNodeFromStopping(t *testing.T) {
	n, c, _ := swarm(t)
	alice := c.Acquire("alice", nil)
	c.Stream("/v1/firehose")
	c.Socket().Ask(object{"op": "subscribe", "firehose": true})
	bulk := slices.Repeat([]object{{"kind": "bulk", "payload": strings.Repeat("x", 48_000)}}, 50)
	for range 5 {
		alice.Batch(bulk...).OK()
	}
	exit := make(chan int, 1)
	go func() { exit <- n.Signal(syscall.SIGTERM) }()
	select {
	case code := <-exit:
		wire.Equal(t, "the exit code", code, 0)
	case <-time.After(node.Patience):
		t.Error("the node is still running")
	}
}
