package board

import "hash/fnv"

// SieveBytes is the size of a Sieve's bits. With the two bounds below it is part of the storage format.
const SieveBytes = 8 << 10

// A sieve is full at this much text, or this many posts.
const (
	sieveText  = 32 << 10
	sievePosts = 512
)

// Sieve is a Bloom filter over a run of posts: over every three and five bytes in a row of their text, and over their
// labels. A search reads only the runs whose sieve has all its probes. One key for hundreds of posts costs the writer
// next to nothing, where an index of words would cost a key for each word and still not find a part of one.
type Sieve struct {
	Bits        [SieveBytes]byte
	text, posts int
}

// Add takes a post in, and reports whether the sieve is full.
func (s *Sieve) Add(p *Post) (full bool) {
	Search{p.Text, p.Room, p.Page, p.Kind, p.Account}.probes(func(bit uint16) { s.Bits[bit>>3] |= 1 << (bit & 7) })
	s.text, s.posts = s.text+len(p.Text), s.posts+1
	return s.text >= sieveText || s.posts >= sievePosts
}

// Search is what a sieve can rule out. An empty field asks for nothing.
type Search struct{ Text, Room, Page, Kind, Account string }

func (q Search) probes(probe func(bit uint16)) {
	const odd = 0x9e3779b97f4a7c15
	var window uint64
	for i := range len(q.Text) {
		c := q.Text[i]
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		if window = window<<8 | uint64(c); i >= 2 {
			h := window & (1<<24 - 1) * odd
			probe(uint16(h >> 48))
			probe(uint16(h >> 32))
		}
		if i >= 4 {
			probe(uint16((window&(1<<40-1) | 1<<40) * odd >> 48))
		}
	}
	for i, label := range [...]string{q.Room, q.Page, q.Kind, q.Account} {
		if label == "" {
			continue
		}
		hash := fnv.New64a()
		hash.Write([]byte(label))
		for h, n := hash.Sum64()+uint64(i), 0; n < 8; n++ {
			h = (h ^ h>>29) * odd
			probe(uint16(h >> 48))
		}
	}
}

// Sifter returns the test of whether a sieve's run may hold a post that is searched for.
func (q Search) Sifter() func(bits []byte) bool {
	var wanted []uint16
	q.probes(func(bit uint16) { wanted = append(wanted, bit) })
	return func(bits []byte) bool {
		for _, bit := range wanted {
			if bits[bit>>3]&(1<<(bit&7)) == 0 {
				return false
			}
		}
		return true
	}
}
