package chart

import (
	"math"
	"slices"
	"strconv"
)

// An Axis says how to show one of a chart's quantities. Its range comes from the data.
type Axis struct {
	Label  string
	Log    bool                 // values that are not positive are left out
	Whole  bool                 // the quantity is a count, so no tick falls between whole numbers
	Reach  []float64            // values that the range takes in whatever the data, such as 0 and 100
	At     []float64            // across a chart, values in rising order to mark in place of round ones
	Format func(float64) string // Number, if nil
}

// Number writes a value short: to three digits, with k, M or G from 10,000 up.
func Number(value float64) string {
	suffix := ""
	if math.Abs(value) >= 1e4 {
		for _, suffix = range []string{"k", "M", "G"} {
			if value /= 1000; math.Abs(value) < 999.5 {
				break
			}
		}
	}
	if math.Abs(value) >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64) + suffix
	}
	return strconv.FormatFloat(value+0, 'g', 3, 64) + suffix
}

func (a Axis) format(value float64) string {
	if a.Format != nil {
		return a.Format(value)
	}
	return Number(value)
}

// shows says whether a value has a place on the axis.
func (a Axis) shows(value float64) bool { return math.Abs(value) < 1e300 && (!a.Log || value > 1e-300) }

// A scale is an axis fitted to data. Its first and last ticks are its ends.
type scale struct {
	Axis
	ticks []float64
}

func (a Axis) fit(values []float64) scale {
	low, high := math.Inf(1), math.Inf(-1)
	for _, value := range slices.Concat(values, a.Reach, a.At) {
		if a.shows(value) {
			low, high = min(low, value), max(high, value)
		}
	}
	if low > high {
		low, high = 1, 1
	}
	if len(a.At) > 0 && low < high {
		return scale{a, a.around(low, high)}
	}
	if a.Log {
		return scale{a, logTicks(low, high)}
	}
	return scale{a, linearTicks(low, high, a.Whole)}
}

// around gives ends a little beyond the data, so that no point sits on the plot's edge.
func (a Axis) around(low, high float64) []float64 {
	const share = 0.06
	if a.Log {
		room := math.Pow(high/low, share)
		return []float64{low / room, high * room}
	}
	return []float64{low - (high-low)*share, high + (high-low)*share}
}

// linearTicks are about six multiples of 1, 2 or 5 times a power of ten, from at most low to at least high.
func linearTicks(low, high float64, whole bool) (ticks []float64) {
	if high-low <= max(1e-9*math.Abs(high), 1e-300) {
		low, high = min(low, 0), max(high, 0)
		if high-low <= 1e-300 {
			high = 1
		}
	}
	step := roundUp((high - low) / 6)
	if whole {
		step = max(step, 1)
	}
	for n := math.Floor(low/step + 1e-9); n <= math.Ceil(high/step-1e-9); n++ {
		ticks = append(ticks, n*step)
	}
	return ticks
}

// logTicks are powers of ten, with 2 and 5 between them when the range is short.
func logTicks(low, high float64) (ticks []float64) {
	if high/low <= 300 {
		for tick := roundUp(low / 10); len(ticks) < 2 || ticks[len(ticks)-1] < high*(1-1e-9); tick = roundUp(tick * 1.5) {
			if tick <= low*(1+1e-9) {
				ticks = ticks[:0]
			}
			ticks = append(ticks, tick)
		}
		return ticks
	}
	first, last := math.Floor(math.Log10(low)+1e-9), math.Ceil(math.Log10(high)-1e-9)
	step := math.Ceil((last - first) / 8)
	for power := first; power < last+step; power += step {
		ticks = append(ticks, math.Pow(10, min(power, 308)))
	}
	return ticks
}

// roundUp is the first of 1, 2 and 5 times a power of ten that is at least value.
func roundUp(value float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(value)))
	for _, digit := range []float64{1, 2, 5} {
		if value <= digit*power*(1+1e-9) {
			return digit * power
		}
	}
	return 10 * power
}

// place is where a value falls between the pixels from and to.
func (s scale) place(value, from, to float64) float64 {
	low, high := s.ticks[0], s.ticks[len(s.ticks)-1]
	value = min(max(value, low), high)
	if s.Log {
		value, low, high = math.Log(value), math.Log(low), math.Log(high)
	}
	return from + (to-from)*((value-low)/(high-low))
}

func (s scale) labels() (labels []string) {
	for _, tick := range s.ticks {
		labels = append(labels, s.format(tick))
	}
	return labels
}

const gridOpacity, axisOpacity = 0.14, 0.6

// gridUp draws a scale that runs up the plot, and gridAcross one that runs along its foot.
func (c *canvas) gridUp(s scale) {
	for _, tick := range s.ticks {
		y := s.place(tick, c.bottom, c.top)
		c.rule(c.left, y, c.right, y, gridOpacity)
		c.text(c.left-8, y, "end", s.format(tick), "")
	}
}

func (c *canvas) gridAcross(s scale) {
	ticks, taken := s.ticks, math.Inf(-1)
	if len(s.At) > 0 {
		ticks = s.At
	}
	for _, tick := range ticks {
		x, label := s.place(tick, c.left, c.right), s.format(tick)
		c.rule(x, c.top, x, c.bottom, gridOpacity)
		if half := textWidth(label) / 2; x-half > taken {
			c.text(x, c.bottom+14, "middle", label, "")
			taken = x + half + 2
		}
	}
}

// categoriesAcross names equal slots along the plot's foot, skipping some if they would touch.
func (c *canvas) categoriesAcross(names []string) {
	slot := (c.right - c.left) / float64(len(names))
	every, most := int(math.Ceil((widest(names)+4)/slot)), longestLabel
	if slot >= 6*letterWidth {
		every, most = 1, int(slot/letterWidth)+1
	}
	for i := 0; i < len(names); i += max(every, 1) {
		c.text(c.left+slot*(float64(i)+0.5), c.bottom+14, "middle", shorten(names[i], most), "")
	}
}
