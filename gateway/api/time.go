package api

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/gateway/stream"
	"beacon/runtime/protocol"
)

func (c *call) period() (int64, error) {
	period, err := c.Number("period_ms", protocol.DefaultPeriod)
	return int64(period), cmp.Or(err, protocol.CheckPeriod(int64(period)))
}

func (*Server) time(c *call) error {
	received := now()
	period, err := c.period()
	if err != nil {
		return err
	}
	var t0 *float64
	if text := c.Param("t0"); text != "" {
		sent, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(sent) || math.IsInf(sent, 0) {
			return protocol.Invalid("t0", "must be a number of milliseconds, not %.32q", text)
		}
		t0 = &sent
	}
	return c.Reply(http.StatusOK, protocol.ReadClock(t0, received, now(), period))
}

func (s *Server) ticks(c *call) error {
	period, err := c.period()
	if err != nil {
		return err
	}
	return s.serveEvents(c, func(conn *stream.Conn) {
		event := func(name string, data stream.Encoder) {
			if slot := conn.Next(0); slot != nil {
				slot.Reply(func(dst []byte) []byte { return stream.AppendEvent(dst, name, nil, data) })
			}
		}
		event("ready", func(dst []byte) []byte { return fmt.Appendf(dst, `{"period_ms":%d}`, period) })
		for tick := int64(0); ; {
			tick = max(tick, protocol.TickAt(now(), period).Tick) + 1
			due := protocol.Time(tick * period)
			select {
			case <-conn.Context().Done():
				return
			case <-time.After(time.Until(due.Std())):
			}
			data, _ := json.Marshal(struct {
				protocol.Tick
				T  int64         `json:"t"`
				TS protocol.Time `json:"ts"`
			}{protocol.TickAt(due, period), int64(due), due})
			event("tick", func(dst []byte) []byte { return append(dst, data...) })
		}
	})
}
