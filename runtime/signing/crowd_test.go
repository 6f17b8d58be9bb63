package signing

import (
	"fmt"
	"runtime"
	"sync"
	"testing"
)

func TestACrowdGivesEachItsOwnVerdict(t *testing.T) {
	crowd := NewCrowd()
	for range cap(crowd.turns) {
		crowd.turns <- struct{}{} // so that all of them share one batch
	}
	const claims = 30
	var callers sync.WaitGroup
	for i := range claims {
		callers.Go(func() {
			key, message, honest := NewKey(), fmt.Sprint(i), i%7 != 3
			signature := key.Sign(message)
			if !honest {
				signature = NewKey().Sign(message)
			}
			if valid, err := crowd.Verify(key.Public().String(), []byte(message), signature); err != nil || valid != honest {
				t.Errorf("claim %d got %t, %v", i, valid, err)
			}
		})
	}
	for waiting := 0; waiting < claims; runtime.Gosched() {
		crowd.mu.Lock()
		waiting = len(crowd.waiting)
		crowd.mu.Unlock()
	}
	<-crowd.turns
	callers.Wait()
}
