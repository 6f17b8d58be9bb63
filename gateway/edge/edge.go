// Package edge owns what every protocol's listener shares: the HTTP server and its time limits, TLS, trusted proxies,
// the limits by address, the reading of a request and the writing of its reply, the connection actors and the audit log.
package edge

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"log"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"beacon/actors/core"
	"beacon/actors/upkeep"
	"beacon/gateway/auditor"
	"beacon/gateway/intake"
	"beacon/gateway/stream"
	"beacon/runtime/protocol"
)

// Config is what the operator chose for every listener.
type Config struct {
	PublicURL  string // of the Beacon listener, without a trailing slash; "" to go by each request's Host
	Proxies    Proxies
	AdminToken string
	Version    string
	Upkeep     *upkeep.Upkeep
}

// Edge is one node's.
type Edge struct {
	*core.Core
	Config
	Streams *stream.Gateway
	Auditor *auditor.Auditor

	intake      *intake.Intake
	connections tally
	servers     []*http.Server
	strayProxy  sync.Once
}

// ReplyTime is how long a client may take over one reply. A stream has deadlines of its own.
const ReplyTime = 2 * time.Minute

// New returns the edge of a core. Call it before the core starts.
func New(c *core.Core, config Config) *Edge {
	e := &Edge{Core: c, Config: config, Auditor: auditor.Start(c), intake: intake.New(c.Limits.Max(protocol.InflightBytes))}
	e.Streams = stream.Start(c, e.intake)
	return e
}

// Serve answers a listener's requests until Shutdown, with TLS unless secure is nil. It returns at once, and calls
// failed if the listener breaks.
func (e *Edge) Serve(listener net.Listener, secure *tls.Config, handler http.Handler, failed func(error)) {
	server := &http.Server{
		Handler:           e.watchForProxy(handler),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		WriteTimeout:      ReplyTime,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    32 << 10,
		ConnContext:       noteExcess,
		ErrorLog:          log.New(serverLog{}, "", 0),
	}
	e.servers = append(e.servers, server)
	if listener = (countedListener{listener, e}); secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			failed(err)
		}
	}()
}

// serverLog takes what net/http has to say, but for failed handshakes, with which any stranger could fill the log.
type serverLog struct{}

func (serverLog) Write(line []byte) (int, error) {
	if !bytes.Contains(line, []byte("TLS handshake error")) {
		slog.Warn("net/http", "says", string(bytes.TrimSpace(line)))
	}
	return len(line), nil
}

// Shutdown stops listening, answers what was admitted, and then ends the streams. It gives up when ctx ends.
func (e *Edge) Shutdown(ctx context.Context) {
	var idle sync.WaitGroup
	for _, server := range e.servers {
		idle.Go(func() {
			if server.Shutdown(ctx) != nil {
				_ = server.Close()
			}
		})
	}
	e.Drain(ctx)
	e.Streams.Stop(ctx)
	idle.Wait()
	e.Auditor.Stop(ctx)
}
