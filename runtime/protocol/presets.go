package protocol

// Paging ends each reply that is paged with `limit` and `cursor`.
type Paging struct {
	HasMore    bool    `json:"has_more"`
	NextCursor *string `json:"next_cursor"` // nil on the last page
}

// Search is what GET /v1/discover looks for. A beacon must match every field that is not empty.
type Search struct {
	Text     string // part of its handle, identity, purpose or an offering
	Offering string
	Kind     string
	Channel  string
}

// Directory is the reply of GET /v1/discover.
type Directory struct {
	Beacons []Found `json:"beacons"`
	Paging
}

// Found is a beacon in the directory.
type Found struct {
	Beacon
	// LastActiveAt is when it last sent or relayed a public pulse, or else when it was made.
	LastActiveAt Time `json:"last_active_at"`
}

// Channels is the reply of GET /v1/channels.
type Channels struct {
	Channels []ChannelSize `json:"channels"`
	Paging
}

// ChannelSize counts a channel's members, unlisted ones too.
type ChannelSize struct {
	Name    string `json:"name"`
	Members int    `json:"members"`
}

// Harmonics is the reply of GET /v1/harmonics. One cursor pages Beacons and MutualLinks side by side.
type Harmonics struct {
	WindowMin   float64     `json:"window_min"`
	Beacons     []Rhythm    `json:"beacons"`
	Groups      []Harmony   `json:"groups"` // among Beacons
	MutualLinks [][2]string `json:"mutual_links"`
	Paging
}

// Rhythm is how one beacon has been pulsing.
type Rhythm struct {
	Handle    string   `json:"handle"`
	Samples   int      `json:"samples"`    // the pulses measured
	CadenceMS *float64 `json:"cadence_ms"` // nil for a single pulse
	Phase     *float64 `json:"phase"`      // nil if no pulse had a phase, or the phases cancel out
	Coherence *float64 `json:"coherence"`  // nil if no pulse had a phase
}

// Harmony is two or more beacons that pulse alike.
type Harmony struct {
	Handles   []string `json:"handles"`
	CadenceMS float64  `json:"cadence_ms"`
	Phase     float64  `json:"phase"`
}
