package clients

import (
	"bytes"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"beacon/tests/node"
)

// door is a TCP proxy before a node. To a client, several doors to one node are a cluster.
type door struct {
	URL string

	listener net.Listener
	target   atomic.Pointer[node.Node]
	frozen   atomic.Bool
	sawKey   atomic.Bool // an API key came through

	mu    sync.Mutex
	conns []net.Conn
}

func newDoor(t *testing.T, n *node.Node) *door {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	d := &door{URL: "http://" + listener.Addr().String(), listener: listener}
	d.target.Store(n)
	t.Cleanup(d.kill)
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", strings.TrimPrefix(d.target.Load().URL, "http://"))
			if err != nil {
				near.Close()
				continue
			}
			d.mu.Lock()
			d.conns = append(d.conns, near, far)
			d.mu.Unlock()
			go d.carry(near, far)
			go d.carry(far, near)
		}
	}()
	return d
}

func (d *door) carry(from, to net.Conn) {
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		if bytes.Contains(buffer[:n], []byte("bk_")) {
			d.sawKey.Store(true)
		}
		if d.frozen.Load() {
			return
		}
		if _, failed := to.Write(buffer[:n]); err != nil || failed != nil {
			to.Close()
			return
		}
	}
}

// freeze keeps every connection open, and accepts more, as the system does for a stopped process.
func (d *door) freeze() { d.frozen.Store(true) }

func (d *door) hangUp() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, conn := range d.conns {
		conn.Close()
	}
	d.conns = nil
}

func (d *door) kill() {
	d.listener.Close()
	d.hangUp()
}

// doors returns three doors to a node, and their addresses.
func doors(t *testing.T, n *node.Node) (all []*door, urls []string) {
	for range 3 {
		d := newDoor(t, n)
		all, urls = append(all, d), append(urls, d.URL)
	}
	return all, urls
}
