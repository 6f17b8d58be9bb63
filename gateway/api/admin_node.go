package api

import (
	"log/slog"
	"net/http"
	"net/http/pprof"
	"time"

	"beacon/gateway/edge"
	"beacon/persistence/backup"
	"beacon/persistence/catalog"
	"beacon/persistence/folder"
	"beacon/persistence/pulselog"
	"beacon/persistence/store"
	"beacon/runtime/protocol"
)

func (s *Server) gauges() (g protocol.Gauges) {
	g.Actors, g.MailboxDepth, g.Pending = s.Census()
	g.Connections, g.Lagging = s.Streams.Census()
	g.DiskUsed, g.DiskFree, g.MinFree = folder.Used(s.config.Data), s.Free(), s.KeptFree()
	g.Leading, g.CutOff = s.Leading(), s.CutOff() != nil
	return g
}

func (s *Server) status(c *call) error {
	return s.read(c, func(view *store.View) (any, error) {
		gaps, err := pulselog.LoadGaps(view)
		entities, beacons := catalog.Count(view)
		return protocol.Status{
			Version: s.Version, Format: folder.Format, Domain: string(s.domain()), Profile: s.config.Profile, StartedAt: s.started,
			Ready: s.Ready() && !s.Full(), StorageFull: s.Full(), Seq: view.Seq, Gaps: gaps, Entities: entities, Beacons: beacons, Gauges: s.gauges(),
		}, err
	})
}

func (s *Server) metrics(c *call) error {
	c.audited = true // a scrape every few seconds would bury the rest
	s.Metrics.Gauge(s.gauges())
	s.Metrics.ServeHTTP(c.W, c.Request)
	return nil
}

func (*Server) profile(c *call) error {
	switch c.PathValue("profile") {
	case "profile":
		pprof.Profile(c.W, c.Request)
	case "trace":
		pprof.Trace(c.W, c.Request)
	default:
		pprof.Index(c.W, c.Request) // which serves the named profiles, but not the command line with its invite
	}
	return nil
}

// backup cannot report a failure once it has begun, but then the file has no checksum, and its reader refuses it.
func (s *Server) backup(c *call) error {
	s.audit(c, nil)
	s.Auditor.Flush(c.Context())
	c.W.Header().Set("Content-Type", "application/octet-stream")
	if err := backup.Write(unhurried{c.W}, s.Store, s.Notary); err != nil {
		slog.Warn("a backup was cut short", "cause", err)
	}
	return nil
}

// unhurried gives each write the time that a whole reply usually has.
type unhurried struct{ http.ResponseWriter }

func (u unhurried) Write(p []byte) (int, error) {
	_ = http.NewResponseController(u.ResponseWriter).SetWriteDeadline(time.Now().Add(edge.ReplyTime))
	return u.ResponseWriter.Write(p)
}
