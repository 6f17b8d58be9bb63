package load

import (
	"bytes"
	"fmt"
	"math/rand/v2"
)

// Each payload holds its number as a tilde and six hex digits. No protocol here uses a tilde, so one search for a byte
// finds it whatever a server wraps around the payload, and however it orders the keys.
const (
	mark       = '~'
	markDigits = 6
)

// MinSize is the size of a payload that holds nothing but its number.
const MinSize = len(`{"id":"~000000"}`)

// Payload returns a JSON object of exactly size bytes, also when made canonical. It depends only on its arguments.
func Payload(number, size int) []byte {
	random := rand.New(rand.NewPCG(uint64(number), uint64(size)))
	const note, end = `"note":"",`, MinSize - 1
	p := append(make([]byte, 0, size), '{')
	for _, field := range []string{
		fmt.Sprintf(`"sensor":"tower-%03d",`, random.IntN(1000)),
		fmt.Sprintf(`"value":%d.%d,`, random.IntN(100), 1+random.IntN(9)),
		fmt.Sprintf(`"at":%d,`, 1_790_000_000_000+random.Int64N(1e9)),
		fmt.Sprintf(`"place":{"y":%d,"x":%d},`, random.IntN(9000), random.IntN(9000)-4500),
		fmt.Sprintf(`"ok":%t,`, random.IntN(4) > 0),
		fmt.Sprintf(`"trace":"%016x%016x",`, random.Uint64(), random.Uint64()),
		samples(random, size/2),
	} {
		if len(p)+len(field)+len(note)+end <= size {
			p = append(p, field...)
		}
	}
	if room := size - len(p) - len(note) - end; room >= 0 {
		p = append(appendNoise(append(p, `"note":"`...), random, room), `",`...)
	}
	p = fmt.Appendf(p, `"id":"%c%0*x`, mark, markDigits, number)
	return append(appendNoise(p, random, size-len(p)-len(`"}`)), `"}`...)
}

// samples gives a large payload structure to parse, as well as text to copy.
func samples(random *rand.Rand, size int) string {
	if size < 256 {
		return ""
	}
	list := []byte(`"samples":[`)
	for len(list) < size {
		list = fmt.Appendf(list, `{"v":%d.%d,"t":%d,"ref":"%x"},`, random.IntN(1000), 1+random.IntN(9), random.Uint32(), random.Uint64())
	}
	return string(list[:len(list)-1]) + "],"
}

func appendNoise(dst []byte, random *rand.Rand, n int) []byte {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 ."
	for range n {
		dst = append(dst, letters[random.Uint64()%uint64(len(letters))])
	}
	return dst
}

// nextNumber finds the first payload in text, and returns its number and the text after that.
func nextNumber(text []byte) (number int, rest []byte, found bool) {
	at := bytes.IndexByte(text, mark) + 1
	if at == 0 || len(text) < at+markDigits {
		return 0, nil, false
	}
	for _, digit := range text[at : at+markDigits] {
		number = number<<4 | int(digit&0xf+9*(digit>>6))
	}
	return number, text[at+markDigits:], true
}
