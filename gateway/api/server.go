// Package api owns the Beacon protocol's HTTP and WebSocket surface. A handler decodes, asks and encodes. It does the
// costly checks that need no actor, such as parsing, proof of work and signatures, and reads committed state directly.
package api

import (
	"bytes"
	"context"
	"crypto/tls"
	"log"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"beacon/actors/core"
	"beacon/actors/directory"
	"beacon/actors/upkeep"
	"beacon/gateway/auditor"
	"beacon/gateway/intake"
	"beacon/gateway/stream"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

// Config is what the operator chose.
type Config struct {
	PublicURL   string // without a trailing slash; "" to go by each request's Host
	Profile     string
	Invite      string
	PublicReads bool
	AdminToken  string
	Version     string
	Proxies     Proxies
	Data        string // the data folder
	Upkeep      *upkeep.Upkeep
}

// Server is one listener's gateway.
type Server struct {
	*core.Core
	config    Config
	streams   *stream.Gateway
	directory *directory.Directory
	auditor   *auditor.Auditor
	intake    *intake.Intake
	replies   *semaphore.Weighted // bytes of large replies being written
	started   protocol.Time
	http      *http.Server
	mux       *http.ServeMux
	addresses addresses
	verifier  signing.Verifier
	open      tally[string] // streams, by entity
}

// replyTime is how long a client may take over one reply. A stream has deadlines of its own.
const replyTime = 2 * time.Minute

// New returns the gateway to a core. Call it before the core starts.
func New(c *core.Core, config Config) *Server {
	s := &Server{
		Core: c, config: config, started: now(), mux: http.NewServeMux(),
		intake: intake.New(c.Limits.Max(protocol.InflightBytes)), replies: semaphore.NewWeighted(replyBytes),
		directory: directory.Start(c.Actors, c.Store), auditor: auditor.Start(c),
	}
	s.streams = stream.Start(c, s.intake)
	c.Follow(s.directory.Follow)
	for _, r := range Routes() {
		s.mux.Handle(r.Method+" "+r.Path, s.handler(r))
	}
	s.mux.Handle("/", s.handler(Route{Access: Open, handle: (*Server).noRoute}))
	s.http = &http.Server{
		Handler:           http.HandlerFunc(s.serveHTTP),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		WriteTimeout:      replyTime,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    32 << 10,
		ConnContext:       noteExcess,
		ErrorLog:          log.New(serverLog{}, "", 0),
	}
	return s
}

// serverLog takes what net/http has to say, but for failed handshakes, with which any stranger could fill the log.
type serverLog struct{}

func (serverLog) Write(line []byte) (int, error) {
	if !bytes.Contains(line, []byte("TLS handshake error")) {
		slog.Warn("net/http", "says", string(bytes.TrimSpace(line)))
	}
	return len(line), nil
}

// Serve answers requests until Shutdown, with TLS unless secure is nil.
func (s *Server) Serve(listener net.Listener, secure *tls.Config) error {
	if listener = s.counted(listener); secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	return s.http.Serve(listener)
}

// Shutdown stops listening, answers what was admitted, and then ends the streams. It gives up when ctx ends.
func (s *Server) Shutdown(ctx context.Context) {
	idle := make(chan struct{})
	go func() {
		defer close(idle)
		if s.http.Shutdown(ctx) != nil {
			_ = s.http.Close()
		}
	}()
	s.Drain(ctx)
	s.streams.Stop(ctx)
	<-idle
	s.auditor.Stop(ctx)
	s.directory.Stop()
}

func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header["X-Content-Type-Options"], header["Cache-Control"] = noSniff, noStore
	if s.localOnly() {
		if err := checkLocal(r); err != nil {
			s.auditor.Note(auditor.Request{Address: s.config.Proxies.origin(r).host, Action: "foreign request", Outcome: outcomeOf(err)})
			s.refuse(w, err)
			return
		}
	} else {
		header["Access-Control-Allow-Origin"], header["Access-Control-Expose-Headers"] = anyOrigin, exposed
	}
	if r.Method == http.MethodOptions {
		header.Set("Access-Control-Allow-Methods", "GET, POST, PATCH")
		header.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Idempotency-Key, Last-Event-ID, *")
		header.Set("Access-Control-Max-Age", "86400")
		w.WriteHeader(http.StatusNoContent)
		return
	}
	s.mux.ServeHTTP(w, r)
}

// The header values of every reply, made once.
var (
	noSniff   = []string{"nosniff"}
	noStore   = []string{"no-store"}
	anyOrigin = []string{"*"}
	exposed   = []string{"Retry-After"}
	jsonType  = []string{"application/json; charset=utf-8"}
)
