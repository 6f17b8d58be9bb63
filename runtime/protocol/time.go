package protocol

import "time"

// Time is an instant in Unix milliseconds. In JSON it is RFC 3339 UTC with three decimals.
type Time int64

// At returns t as a Time.
func At(t time.Time) Time { return Time(t.UnixMilli()) }

// Std returns t as the standard library's type.
func (t Time) Std() time.Time { return time.UnixMilli(int64(t)).UTC() }

// Add returns the instant d later.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// AppendTo appends the wire form.
func (t Time) AppendTo(dst []byte) []byte {
	// The library has a fast path for its own layout, and none for a fixed number of decimals.
	dst = t.Std().AppendFormat(dst, time.RFC3339)
	ms := t.Std().Nanosecond() / 1e6
	return append(dst[:len(dst)-1], '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10), 'Z')
}

func (t Time) String() string { return string(t.AppendTo(nil)) }

// MarshalText implements encoding.TextMarshaler.
func (t Time) MarshalText() ([]byte, error) { return t.AppendTo(nil), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Time) UnmarshalText(text []byte) error {
	parsed, err := time.Parse(time.RFC3339, string(text))
	*t = At(parsed)
	return err
}
