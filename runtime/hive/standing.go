package hive

import "beacon/runtime/nostr"

// Standing is what others have said of a key.
type Standing struct {
	Up      int `json:"up"`
	Down    int `json:"down"`
	Reports int `json:"reports"` // that counted
	// MutedUntil is when the relay's own mute ends, in Unix seconds. Members' mutes bind only themselves.
	MutedUntil int64 `json:"muted_until,omitzero"`
}

// Profile is all that the community knows of a key.
type Profile struct {
	Member
	Standing
	Muters int `json:"muters"` // members whose mute of it is in force
}

// Reaction is one member's last word on a result.
type Reaction struct {
	Dir string `json:"dir"`
	At  int64  `json:"at"`
}

// Report is a member's complaint.
type Report struct {
	ID        string `json:"id"`
	By        string `json:"by"`
	CreatedAt int64  `json:"created_at"`
	Subject   string `json:"subject"`
	Reason    string `json:"reason,omitzero"`
	Counted   bool   `json:"counted"`
}

// Allowance is how many reports a member has made on a day.
type Allowance struct {
	Day  int64 `json:"day"`
	Used int   `json:"used"`
}

// Mute is one key's word that it is ignoring another.
type Mute struct {
	Subject   string `json:"subject"`
	By        string `json:"by"`
	Until     int64  `json:"until"`
	CreatedAt int64  `json:"created_at"`
}

const reportsPerDay = 3

// Day numbers the day in UTC of a time in Unix seconds.
func Day(seconds int64) int64 { return seconds / 86400 }

func (s *Standing) add(dir string, n int) {
	switch dir {
	case "up":
		s.Up += n
	case "down":
		s.Down += n
	}
}

func (t *Turn) feedback(m *Message) error {
	if t.member(m.By).IsBee {
		return nostr.Restricted.Errorf("a bee gives no feedback")
	}
	f, from := &m.Fields, Principal(t, m.By)
	last, _ := Reactions.Get(t, f.ResultBy, f.Result, from)
	if from == Principal(t, f.ResultBy) || !m.current(last.At) {
		return nil
	}
	Reactions.Put(t, Reaction{f.Dir, m.CreatedAt}, f.ResultBy, f.Result, from)
	Standings.Update(t, func(s *Standing) {
		s.add(last.Dir, -1)
		s.add(f.Dir, 1)
	}, f.ResultBy)
	return nil
}

// report takes the day from the relay's clock, since a reporter could date its event on either side of midnight.
func (t *Turn) report(m *Message) error {
	from, today := Principal(t, m.By), Day(t.Now.Unix())
	allowance, _ := Reported.Get(t, from)
	if allowance.Day < today {
		allowance = Allowance{Day: today}
	}
	report := Report{m.ID, m.By, m.CreatedAt, m.Fields.Subject, m.Fields.Reason, allowance.Used < reportsPerDay}
	if Reports.Put(t, report, t.position()); report.Counted {
		allowance.Used++
		Reported.Put(t, allowance, from)
		Standings.Update(t, func(s *Standing) { s.Reports++ }, report.Subject)
	}
	return nil
}

func (t *Turn) mute(m *Message) error {
	if last, _ := Mutes.Get(t, m.Fields.Subject, m.By); m.current(last.CreatedAt) {
		Mutes.Put(t, Mute{m.Fields.Subject, m.By, int64(m.Fields.Until), m.CreatedAt}, m.Fields.Subject, m.By)
	}
	return nil
}

// Profile adds what others have said to what a key has, at a time in Unix seconds.
func (m Member) Profile(s Lister, now int64) Profile {
	muters := map[string]bool{}
	for _, mute := range Mutes.All(s, m.Pubkey) {
		if mute.Until > now {
			muters[Principal(s, mute.By)] = true
		}
	}
	standing, _ := Standings.Get(s, m.Pubkey)
	return Profile{m, standing, len(muters)}
}
