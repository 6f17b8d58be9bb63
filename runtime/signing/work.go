package signing

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
	"strconv"
	"unicode/utf8"

	"beacon/runtime/protocol"
)

const maxSolution = 64

func zeroBits(attempt []byte) int {
	sum := sha256.Sum256(attempt)
	return bits.LeadingZeros64(binary.BigEndian.Uint64(sum[:]))
}

// CheckWork refuses an answer whose hash has too few leading zero bits.
func CheckWork(answer protocol.Answer, pubkey string, difficulty int) error {
	if utf8.RuneCountInString(answer.Solution) > maxSolution {
		return protocol.BadPow.Errorf("a solution is at most %d characters", maxSolution)
	}
	if got := zeroBits([]byte(answer.Nonce + ":" + pubkey + ":" + answer.Solution)); got < difficulty {
		return protocol.BadPow.Errorf(`sha256("<nonce>:<pubkey>:<solution>") has %d leading zero bits, and needs %d`, got, difficulty)
	}
	return nil
}

// Solve finds the proof of work for a challenge.
func Solve(ctx context.Context, challenge protocol.Challenge, pubkey string) (protocol.Answer, error) {
	attempt := []byte(challenge.Nonce + ":" + pubkey + ":")
	prefix := len(attempt)
	for n := uint64(0); n%4096 != 0 || ctx.Err() == nil; n++ {
		if attempt = strconv.AppendUint(attempt[:prefix], n, 36); zeroBits(attempt) >= challenge.Difficulty {
			return protocol.Answer{Nonce: challenge.Nonce, Solution: string(attempt[prefix:])}, nil
		}
	}
	return protocol.Answer{}, ctx.Err()
}
