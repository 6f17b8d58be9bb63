package lineage

import (
	"net/http"
	"testing"
	"time"
)

func TestTheClockCountsTicksFromTheEpoch(t *testing.T) {
	s := start(t)
	for query, period := range map[string]int64{"": 1000, "&period_ms=250": 250, "&period_ms=60000": 60_000} {
		before := time.Now().UnixMilli()
		clock := s.Get("/v1/time?t0=1234" + query).OK()
		t1, t2 := clock.Int("t1"), clock.Int("t2")
		if t1 < before || t2 < t1 || time.Now().UnixMilli() < t2 {
			t.Errorf("asked at %d, got %s", before, clock)
		}
		clock.Want("t0", 1234, "period_ms", period, "tick", t2/period, "phase", float64(t2%period)/float64(period))
	}
	for _, path := range []string{"/v1/time?t0=soon", "/v1/time/stream?period_ms=249", "/v1/time/stream?period_ms=60001"} {
		s.Get(path).Refused(http.StatusBadRequest, "bad_request")
	}
}

func TestTicksRiseAndNeverComeEarly(t *testing.T) {
	s := start(t)
	last := time.Now().UnixMilli() / 250
	stream := s.Stream("/v1/time/stream?period_ms=250")
	for range 3 {
		event, err := stream.Next()
		if err != nil || event.Name != "tick" {
			t.Fatalf("want a tick, got %v, %v", event, err)
		}
		tick := event.Data.Want("period_ms", 250, "phase", 0).Int("tick")
		if now := time.Now().UnixMilli(); tick <= last || tick*250 > now {
			t.Errorf("at %d, after tick %d, came %s", now, last, event.Data)
		}
		last = tick
	}
}
