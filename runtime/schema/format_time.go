package schema

import "strings"

// The library judges the calendar with time.Parse, which allows more shapes than RFC 3339 and no leap second.

const minutesInDay = 24 * 60

func screenDate(s string) (string, bool) {
	if !hasShape(s, "0000-00-00") {
		return s, false
	}
	return s + "T00:00:00Z", true
}

func screenTime(s string) (string, bool) { return screenDateTime("2000-01-01T" + s) }

func screenDateTime(s string) (string, bool) {
	const shape, hourAt, minuteAt, secondAt = "0000-00-00T00:00:00", 11, 14, 17
	if s = strings.ToUpper(s); len(s) <= len(shape) || !hasShape(s[:len(shape)], shape) {
		return s, false
	}
	zone := s[len(shape):]
	if zone[0] == '.' {
		zone = strings.TrimLeft(zone[1:], decimalDigits)
	}
	offset, ok := zoneOffset(zone)
	if !ok || twoDigits(s[secondAt:]) != 60 {
		return s, ok
	}
	// A leap second ends the last minute of a day in UTC.
	minute := twoDigits(s[hourAt:])*60 + twoDigits(s[minuteAt:]) - offset
	return s[:secondAt] + "59" + s[len(shape):], (minute+1)%minutesInDay == 0
}

// zoneOffset returns the minutes by which a zone is ahead of UTC.
func zoneOffset(zone string) (int, bool) {
	if !hasShape(zone, "+00:00") && !hasShape(zone, "-00:00") {
		return 0, zone == "Z"
	}
	hours, minutes := twoDigits(zone[1:]), twoDigits(zone[4:])
	offset := hours*60 + minutes
	if zone[0] == '-' {
		offset = -offset
	}
	return offset, hours < 24 && minutes < 60
}

// hasShape compares s with a shape in which 0 stands for any digit.
func hasShape(s, shape string) bool {
	if len(s) != len(shape) {
		return false
	}
	for i := range len(s) {
		if s[i] != shape[i] && (shape[i] != '0' || !isDigit(s[i])) {
			return false
		}
	}
	return true
}

func twoDigits(s string) int { return int(s[0]-'0')*10 + int(s[1]-'0') }
