package system_test

import (
	"testing"
	"testing/synctest"

	"beacon/runtime/system"
)

// A read that joined a barrier already under way could miss a write acknowledged in between.
func TestACallerNeverSharesARunThatBeganBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runs, finish, results := 0, make(chan struct{}), make(chan int, 4)
		shared := system.Shared[int]{Run: func() (int, error) {
			runs++
			<-finish
			return runs, nil
		}}
		for range 4 {
			go func() {
				run, _ := shared.Do()
				results <- run
			}()
			synctest.Wait()
		}
		close(finish)
		synctest.Wait()
		if sum := <-results + <-results + <-results + <-results; runs != 2 || sum != 1+3*2 {
			t.Errorf("%d runs, whose numbers add up to %d for the callers", runs, sum)
		}
	})
}
