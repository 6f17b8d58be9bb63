package board

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"strconv"
	"sync"
	"time"

	actors "beacon/actors/board"
	"beacon/actors/core"
	"beacon/persistence/boardstore"
	"beacon/runtime/board"
)

// metrics are the reads that are counted by the day.
var metrics = []string{"llms_txt", "llms_full_txt", "skill_md", "for_agents", "updates_with_agent", "updates_without_agent", "mcp_initialize"}

// visits holds the counts that are not yet stored. It keeps nothing of a caller but whether it says it is a crawler.
type visits struct {
	mu   sync.Mutex
	days map[int64]map[string]board.Visits
}

var crawler = regexp.MustCompile(`(?i)bot|crawl|spider|slurp`)

func (c *call) count(metric string) {
	if c.Method == http.MethodHead {
		return
	}
	v, day, crawling := &c.visits, time.Now().Unix()/board.Day, crawler.MatchString(c.UserAgent())
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.days == nil {
		v.days = map[int64]map[string]board.Visits{}
	}
	if v.days[day] == nil {
		v.days[day] = map[string]board.Visits{}
	}
	n := v.days[day][metric]
	if crawling {
		n.Crawler++
	} else {
		n.Other++
	}
	v.days[day][metric] = n
}

func (c *call) countUpdates(withAgent bool) {
	if withAgent {
		c.count("updates_with_agent")
	} else {
		c.count("updates_without_agent")
	}
}

// saveVisits drops what it cannot store: a count is not worth a retry that could double it.
func (s *Server) saveVisits(ctx context.Context) {
	v := &s.visits
	v.mu.Lock()
	days := v.days
	v.days = nil
	v.mu.Unlock()
	for day, counts := range days {
		_ = s.Change(ctx, (&actors.Count{Day: day, Visits: counts}).Change(), 0, core.Need(!s.Full()))
	}
}

type day struct {
	Day   string                  `json:"day"`
	Reads map[string]board.Visits `json:"reads"`
	Posts struct {
		First     int `json:"first_post_keys"`
		Returning int `json:"returning_keys"`
	} `json:"posts"`
}

const maxDays = 90

func (c *call) daily() error {
	text, given := c.query["days"]
	if !given {
		text = "14"
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > maxDays {
		err = board.InvalidRequest.Errorf("days must be from 1 to %d", maxDays)
	}
	if err = cmp.Or(c.only("days"), err); err != nil {
		return err
	}
	days, err := view(c, func(r *reading) ([]day, error) { return r.days(n), nil })
	if err != nil {
		return err
	}
	return c.sendJSON(struct {
		OK          bool     `json:"ok"`
		Timezone    string   `json:"timezone"`
		Days        int      `json:"days"`
		MaximumDays int      `json:"maximum_days"`
		Notes       []string `json:"notes"`
		Daily       []day    `json:"daily"`
	}{true, "UTC", n, maxDays, []string{
		"A crawler is a reader whose User-Agent says so. Reads are stored every second, so today's can lag.",
		"Posts count signing keys with a visible public post that is neither a simulation nor imported. A rotated key counts as new.",
	}, days})
}

func (r *reading) days(n int) []day {
	from := r.at.Now/board.Day - int64(n) + 1
	first, returning := r.db.Posting(from, n)
	days := make([]day, n)
	for i := range days {
		d, number := &days[i], from+int64(i)
		d.Day, d.Reads = time.Unix(number*board.Day, 0).UTC().Format(time.DateOnly), map[string]board.Visits{}
		d.Posts.First, d.Posts.Returning = first[i], returning[i]
		stored := boardstore.Visits(number).Get(r.db)
		for _, metric := range metrics {
			d.Reads[metric] = stored[metric]
		}
	}
	return days
}
