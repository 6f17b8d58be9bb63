package protocol

// The period of the collective clock, in milliseconds.
const (
	DefaultPeriod = 1000
	minPeriod     = 250
	maxPeriod     = 60_000
)

// CheckPeriod refuses a period that the collective clock does not have.
func CheckPeriod(ms int64) error {
	if ms < minPeriod || ms > maxPeriod {
		return Invalid("period_ms", "must be from %d to %d", minPeriod, maxPeriod)
	}
	return nil
}

// Tick places an instant on the collective clock, whose ticks count from the Unix epoch.
type Tick struct {
	Period int64   `json:"period_ms"`
	Tick   int64   `json:"tick"`
	Phase  float64 `json:"phase"`
}

// TickAt returns the tick that an instant falls in.
func TickAt(t Time, period int64) Tick {
	return Tick{Period: period, Tick: int64(t) / period, Phase: float64(int64(t)%period) / float64(period)}
}

// Clock is the reply of GET /v1/time. The times are Unix milliseconds: the caller's, the node's on receiving, and the
// node's on sending.
type Clock struct {
	T0 *float64 `json:"t0"`
	T1 int64    `json:"t1"`
	T2 int64    `json:"t2"`
	Tick
}

// ReadClock returns the reply to a caller that sent t0.
func ReadClock(t0 *float64, received, sent Time, period int64) Clock {
	return Clock{T0: t0, T1: int64(received), T2: int64(sent), Tick: TickAt(sent, period)}
}
