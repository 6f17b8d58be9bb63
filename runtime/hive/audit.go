package hive

import (
	"maps"
	"slices"
	"strings"

	"beacon/runtime/nostr"
)

// Audit tells of each row that does not agree with the rest. It cannot fold the events again: retention takes those.
func Audit(s Lister, problem func(format string, args ...any)) {
	wrong := func(key string) { problem("the hive's row %q does not agree with the others", key) }
	each(s, wrong, Protocols, func(names []string, p Protocol) bool { return p.Name == names[0] && nostr.IsKey(p.By) })
	each(s, wrong, Sessions, func(names []string, session Session) bool {
		return session.ID == names[0] && len(Offers.All(s, session.ID)) == session.OfferCount && Unsettled.Has(s, session.ID) == (session.Status == Open)
	})
	each(s, wrong, Unsettled, func(_ []string, id string) bool { return Sessions.Has(s, id) })
	each(s, wrong, Offers, func(names []string, o Offer) bool { return Sessions.Has(s, names[0]) && o.By == names[1] })
	each(s, wrong, Proposals, func(_ []string, p Proposal) bool {
		votes := map[string]int{}
		for _, vote := range Votes.All(s, p.ID) {
			votes[vote.Choice]++
		}
		return maps.Equal(votes, p.Tallied(s).Tally)
	})
	each(s, wrong, Votes, func(names []string, _ Vote) bool { return Proposals.Has(s, names[0]) })
	each(s, wrong, Members, func(names []string, m Member) bool {
		owner, _ := Members.Get(s, m.AltOf)
		return m.Pubkey == names[0] && slices.Contains(owner.Alts, m.Pubkey) == (m.AltOf != "") &&
			!slices.ContainsFunc(m.Alts, func(alt string) bool { return !Links.Has(s, m.Pubkey, alt) })
	})
	each(s, wrong, Links, func(names []string, l Link) bool {
		return (l.Claim.Yes && l.Ack.Yes) == (Principal(s, names[1]) == names[0])
	})
	each(s, wrong, Roster, func(names []string, a Admission) bool { return a.Pubkey == names[0] })
	each(s, wrong, Channels, func(_ []string, c Channel) bool {
		named, _ := FindChannel(s, c.Name)
		return named == c
	})
	each(s, wrong, Entries, func(_ []string, e Entry) bool { return nostr.IsKey(e.ID) })
	each(s, wrong, Mutes, func(names []string, m Mute) bool { return m.Subject == names[0] && m.By == names[1] })
	for _, list := range []Table[string]{Inboxes, Feeds, Receipts, Gaps} {
		each(s, wrong, list, func(_ []string, position string) bool { return Entries.Has(s, position) })
	}
	auditStandings(s, wrong)
}

func auditStandings(s Lister, wrong func(key string)) {
	worked := map[string]Standing{}
	each(s, wrong, Reactions, func(names []string, r Reaction) bool {
		standing := worked[names[0]]
		standing.add(r.Dir, 1)
		worked[names[0]] = standing
		return Standings.Has(s, names[0])
	})
	each(s, wrong, Reports, func(_ []string, r Report) bool {
		if standing := worked[r.Subject]; r.Counted {
			standing.Reports++
			worked[r.Subject] = standing
		}
		return !r.Counted || Standings.Has(s, r.Subject)
	})
	each(s, wrong, Standings, func(names []string, stored Standing) bool {
		stored.MutedUntil = 0
		return stored == worked[names[0]]
	})
}

func each[T any](s Lister, wrong func(key string), table Table[T], sound func(names []string, row T) bool) {
	for key, value := range s.List(table.Key(), "") {
		if names := strings.Split(key, "\x00"); !sound(names[1:], table.Decode(value)) {
			wrong(strings.Join(names[:len(names)-1], "/"))
		}
	}
}
