package hive

import (
	"time"

	"beacon/runtime/protocol"
)

// Bucket is one sender's tokens. It counts those spent, so a new bucket is full, and vouching enlarges it at once.
type Bucket struct {
	spent   float64
	at      time.Time
	strikes int // refusals since struck
	struck  time.Time
}

// strikeSpan is how long refusals add up towards a mute.
const strikeSpan = time.Minute

// budget returns a bucket's size, and the tokens that it regains in a second.
func budget(limits *protocol.Limits, vouched bool) (burst, rate float64) {
	burst, rate = float64(limits.Max(protocol.HiveBurst)), float64(limits.Max(protocol.HiveEventsPerMin))/60
	if vouched {
		return burst, rate
	}
	return max(1, burst/2), rate / 2
}

// Take spends a token, or says how long until there is one, and whether the sender has by now been flooding.
func (b *Bucket) Take(now time.Time, limits *protocol.Limits, vouched bool) (wait time.Duration, flooding bool) {
	burst, rate := budget(limits, vouched)
	if now.After(b.at) {
		b.spent, b.at = max(0, b.spent-now.Sub(b.at).Seconds()*rate), now
	}
	if b.spent+1 <= burst {
		b.spent++
		return 0, false
	}
	if now.Sub(b.struck) > strikeSpan {
		b.strikes, b.struck = 0, now
	}
	if b.strikes++; b.strikes >= limits.Max(protocol.HiveMuteAfter) {
		b.strikes, flooding = 0, true
	}
	return max(1, time.Duration((b.spent+1-burst)/rate*float64(time.Second))), flooding
}

// Rested reports whether a new bucket would do as well.
func (b *Bucket) Rested(now time.Time, limits *protocol.Limits) bool {
	_, rate := budget(limits, false)
	return now.Sub(b.at).Seconds()*rate >= b.spent && now.Sub(b.struck) > strikeSpan
}
