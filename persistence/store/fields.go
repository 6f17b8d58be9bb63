package store

import (
	"encoding/binary"
	"errors"
	"time"
)

// ErrDamaged says that a stored value cannot be decoded.
var ErrDamaged = errors.New("a stored value is damaged")

// AppendField appends bytes with their length. Binary values are made of these and of unsigned varints.
func AppendField[T string | []byte](dst []byte, field T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(field))), field...)
}

// AppendTexts appends a field for each.
func AppendTexts(dst []byte, texts ...string) []byte {
	for _, text := range texts {
		dst = AppendField(dst, text)
	}
	return dst
}

// AppendNumbers appends an unsigned varint for each.
func AppendNumbers(dst []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, n)
	}
	return dst
}

// Bit is a flag as a number.
func Bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

// Fields reads a binary value. After the first error every read gives zero.
type Fields struct {
	Rest []byte
	Err  error
}

// Number reads an unsigned varint.
func (f *Fields) Number() uint64 {
	n, size := binary.Uvarint(f.Rest)
	if size <= 0 {
		f.Rest, f.Err = nil, ErrDamaged
		return 0
	}
	f.Rest = f.Rest[size:]
	return n
}

// Count reads the length of something that follows, which therefore cannot pass what is left.
func (f *Fields) Count() int {
	n := f.Number()
	if n > uint64(len(f.Rest)) {
		f.Rest, f.Err = nil, ErrDamaged
		return 0
	}
	return int(n)
}

// Bytes reads what AppendField wrote, as a slice of the value.
func (f *Fields) Bytes() []byte {
	n := f.Count()
	field := f.Rest[:n:n]
	f.Rest = f.Rest[n:]
	return field
}

// AppendWrites appends writes, for another node to commit.
func AppendWrites(dst []byte, writes []Write) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(writes)))
	for _, w := range writes {
		var life uint64 // 0 for ever, 1 for a deletion, or else its end in Unix milliseconds
		if w.Delete {
			life = 1
		} else if !w.Expires.IsZero() {
			life = uint64(w.Expires.Add(time.Millisecond - 1).UnixMilli())
		}
		dst = AppendField(AppendField(binary.AppendUvarint(dst, life), []byte(w.Key)), w.Value)
	}
	return dst
}

// Writes reads what AppendWrites wrote, as slices of the value.
func (f *Fields) Writes() []Write {
	writes := make([]Write, f.Count())
	for i := range writes {
		life := f.Number()
		if writes[i] = (Write{Key: f.Bytes(), Value: f.Bytes(), Delete: life == 1}); life > 1 {
			writes[i].Expires = time.UnixMilli(int64(life))
		}
	}
	return writes
}
