package chart

import (
	"bytes"
	"encoding/xml"
	"errors"
	"flag"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTicksAreRound(t *testing.T) {
	for _, c := range []struct {
		axis   Axis
		values []float64
		want   string
	}{
		{Axis{}, []float64{0, 97}, "0 20 40 60 80 100"},
		{Axis{}, []float64{-0.1, 0.3}, "-0.1 0 0.1 0.2 0.3"},
		{Axis{Whole: true}, []float64{0, 2}, "0 1 2"},
		{Axis{Reach: []float64{0}}, []float64{41000, 45000}, "0 10k 20k 30k 40k 50k"},
		{Axis{}, nil, "0 0.2 0.4 0.6 0.8 1"},
		{Axis{Log: true}, []float64{0, 3, 40}, "2 5 10 20 50"},
		{Axis{Log: true}, []float64{10, 1e6}, "10 100 1000 10k 100k 1M"},
	} {
		if got := strings.Join(c.axis.fit(c.values).labels(), " "); got != c.want {
			t.Errorf("%v has the ticks %s, want %s", c.values, got, c.want)
		}
	}
}

func TestStackedBarsLieEndToEndInProportion(t *testing.T) {
	svg := Bars{Categories: []string{"a"}, Stacked: true, Horizontal: true,
		Series: []Series{{"one", []float64{10}}, {"three", []float64{30}}}}.Draw().File()
	var got []float64
	for _, match := range regexp.MustCompile(`<rect x="([\d.]+)" y="[\d.]+" width="([\d.]+)"[^>]*><title>`).FindAllSubmatch(svg, -1) {
		for _, text := range match[1:] {
			number, _ := strconv.ParseFloat(string(text), 64)
			got = append(got, number)
		}
	}
	if len(got) != 4 || math.Abs(got[0]+got[1]-got[2]) > 0.2 || math.Abs(3*got[1]-got[3]) > 0.3 {
		t.Fatalf("starts and lengths are %v", got)
	}
}

// Whatever the data, a drawing is well-formed, has only finite numbers, and holds nothing that a strict page forbids.
func TestAnyDataDrawsSafely(t *testing.T) {
	allowed := []string{"svg", "title", "rect", "text", "path", "polyline"}
	_ = flag.Set("rapid.seed", "1")
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, 7, math.NaN(), math.Inf(1)}))
		values := rapid.SliceOfN(number, 0, 5).Draw(t, "values")
		label := rapid.String().Draw(t, "label") + `"><script style="x">` + "\x00\xff"
		axis := Axis{Label: label, Log: rapid.Bool().Draw(t, "log")}
		categories := slices.Repeat([]string{label}, rapid.IntRange(0, 5).Draw(t, "categories"))
		line := Line{Name: label}
		for _, value := range values {
			line.Points = append(line.Points, Point{values[0], value, values[len(values)-1], value})
		}
		for _, drawing := range []Drawing{
			Bars{Title: label, Categories: categories, Value: axis, Series: []Series{{label, values}, {label, values}},
				Stacked: rapid.Bool().Draw(t, "stacked"), Horizontal: rapid.Bool().Draw(t, "horizontal")}.Draw(),
			Lines{Title: label, Categories: categories, X: axis, Y: axis, Series: []Line{line, line}}.Draw(),
		} {
			for decoder := xml.NewDecoder(bytes.NewReader(drawing.File())); ; {
				token, err := decoder.Token()
				if errors.Is(err, io.EOF) {
					break
				} else if err != nil {
					t.Fatal(err)
				}
				element, _ := token.(xml.StartElement)
				for _, attribute := range element.Attr {
					broken := attribute.Name.Local != "aria-label" && strings.Contains(attribute.Value, "NaN")
					if broken || attribute.Name.Local == "style" || !slices.Contains(allowed, element.Name.Local) {
						t.Fatalf("it holds %v", element)
					}
				}
			}
		}
	})
}

// A value may have no point, as a budget of 0 has no latency. Its mark must not be pushed to the edge of the others.
func TestEveryMarkedValueIsInItsPlace(t *testing.T) {
	s := Axis{At: []float64{0, 100, 200}}.fit([]float64{100, 200})
	if first, second, third := s.place(0, 0, 1), s.place(100, 0, 1), s.place(200, 0, 1); math.Abs(first+third-2*second) > 1e-9 {
		t.Errorf("0, 100 and 200 are at %v, %v and %v", first, second, third)
	}
}
