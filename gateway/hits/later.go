package hits

import (
	"context"
	"log/slog"
	"maps"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"beacon/actors/core"
	days "beacon/actors/hits"
	"beacon/actors/round"
	"beacon/persistence/hitsstore"
	"beacon/runtime/hits"
	"beacon/runtime/protocol"
)

// What --hits-online does, all of it beside the requests.

// doubt is a stored hit whose verdict a look-up could change.
type doubt struct {
	index int
	hit   hits.Hit // only what it was counted by
	open  hits.Doubt
}

func newDoubt(index int, hit *hits.Hit, open hits.Doubt) doubt {
	counted := hits.Hit{Path: strings.Clone(hit.Path), Client: hit.Client, Verdict: hit.Verdict}
	counted.Agent = strings.Clone(hit.Agent) // neither may hold on to the request's body
	return doubt{index, counted, open}
}

// lookupsPerBlock is how many of one block's doubts are looked up at once.
const lookupsPerBlock = 8

// pursue settles a committed share's doubts in the background. Those beyond the limit keep the verdict that they have.
func (s *Server) pursue(share *share) {
	doubts := share.doubts
	over := int(s.doubts.Add(int64(len(doubts)))) - s.Limits.Max(protocol.HitsPendingChecks)
	if over = min(over, len(doubts)); over > 0 {
		s.doubts.Add(-int64(over))
		doubts = doubts[:len(doubts)-over]
	}
	if len(doubts) == 0 {
		return
	}
	day, seq := days.Name(share.Site, share.Day), share.step.Seq
	go func() {
		defer s.doubts.Add(-int64(len(doubts)))
		if step := s.settle(seq, doubts); len(step.Amendments) > 0 {
			// It is not tried again: a failure leaves the outcome unknown, and twice would miscount.
			_ = s.Change(s.running, new(round.Change).Then(day, step), 0, core.Ordinary)
		}
	}()
}

func (s *Server) settle(seq uint64, doubts []doubt) *days.Amend {
	evidence, verdicts := s.evidence.Load(), make([]hits.Verdict, len(doubts))
	var group errgroup.Group
	group.SetLimit(lookupsPerBlock)
	for i, d := range doubts {
		group.Go(func() error {
			verdicts[i], _ = evidence.Settle(d.hit.Verdict, d.open, s.config.Online.Asking(s.running, evidence.Table))
			return nil
		})
	}
	_ = group.Wait()
	step := &days.Amend{Seq: seq, Correction: hits.NewTally()}
	for i, d := range doubts {
		if verdicts[i] != d.hit.Verdict {
			step.Amendments = append(step.Amendments, hitsstore.Amendment{Index: d.index, Verdict: verdicts[i]})
			step.Correction.Move(d.hit, verdicts[i])
		}
	}
	return step
}

// retryRanges is how soon a provider's lists are fetched again after a failure.
const retryRanges = 10 * time.Minute

// refresh keeps one provider's ranges: those from files, and the last whole set that was fetched.
func (s *Server) refresh(p *hits.Provider) {
	for {
		wait := s.config.Refresh
		switch fetched, err := s.config.Online.Ranges(s.running, p); {
		case s.running.Err() != nil:
			return
		case err != nil:
			wait = min(wait, retryRanges)
			slog.Warn("address ranges could not be fetched, so any earlier ones stay", "provider", p.Name, "cause", err, "retry_in", wait)
		default:
			ranges := hits.NewRanges(s.config.Evidence.Ranges[p], fetched)
			s.setRanges(p, ranges)
			slog.Info("address ranges were fetched", "provider", p.Name, "networks", len(ranges))
		}
		pause, cancel := context.WithTimeout(s.running, wait)
		<-pause.Done()
		cancel()
	}
}

func (s *Server) setRanges(p *hits.Provider, ranges hits.Ranges) {
	for swapped := false; !swapped; {
		old := s.evidence.Load()
		next := *old
		next.Ranges = maps.Clone(old.Ranges)
		next.Ranges[p] = ranges
		swapped = s.evidence.CompareAndSwap(old, &next)
	}
}
