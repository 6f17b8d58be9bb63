package protocol

import (
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// Limit names one thing that a caller can grow.
type Limit int

// The limits, in the order of Table.
const (
	PowBits Limit = iota
	PulsesPerMinNew
	PulsesPerMinEstablished
	PulsesPerMinTrusted
	BeaconsPerEntity
	HopLimit
	FanoutBudget
	ChannelMembers
	PayloadBytes
	WaveBytes
	MessageBytes
	BodyBytes
	BatchPulses
	WSMessagesPerS
	SubscriptionsPerSocket
	StreamsPerEntity
	RequestsPerMinPerAddress
	AcquiresPerHourPerAddress
	ConnectionsPerAddress
	Connections
	QuarantineAfterRejections
	QuarantineSeconds
	EstablishedAfterSeconds
	EstablishedAfterPulses
	ChangesPerMin
	ProposalsPerDay
	CommentsPerHour
	NameBytes
	TextBytes
	Tags
	Offerings
	ChannelsPerBeacon
	LinksPerBeacon
	MetaBytes
	SchemaBytes
	SchemaDepth
	ProcessorBytes
	ProcessorSteps
	ProcessorSearches
	WindowSize
	ThrottleMax
	PagePulses
	PageBytes
	InflightRequests
	InflightBytes
	beaconLimits // the other protocols' follow, each in a file of its own
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

const limitCount = hitsLimits

// Row gives a limit its name, its value in each profile, and its meaning.
type Row struct {
	Name          string
	Public, Swarm int
	About         string
}

// Table has the limits of every protocol.
var Table = tabulate(beaconRows, boardRows, hiveRows, hitsRows)

func tabulate(parts ...map[Limit]Row) (table [limitCount]Row) {
	for _, rows := range parts {
		for l, row := range rows {
			table[l] = row
		}
	}
	return table
}

var beaconRows = map[Limit]Row{
	PowBits:                   {"pow_bits", 18, 8, "leading zero bits in a proof of work"},
	PulsesPerMinNew:           {"pulses_per_min_new", 30, 0, "pulses a minute from a new entity"},
	PulsesPerMinEstablished:   {"pulses_per_min_established", 120, 0, "pulses a minute from an established entity"},
	PulsesPerMinTrusted:       {"pulses_per_min_trusted", 600, 0, "pulses a minute from a trusted entity"},
	BeaconsPerEntity:          {"beacons_per_entity", 5, 10_000, "beacons for one entity"},
	HopLimit:                  {"hop_limit", 8, 8, "relays in a chain"},
	FanoutBudget:              {"fanout_budget", 256, 100_000, "beacons reached by one pulse and its relays"},
	ChannelMembers:            {"channel_members", 256, 100_000, "members in a channel"},
	PayloadBytes:              {"payload_bytes", 48 * kib, 48 * kib, "bytes in a canonical payload"},
	WaveBytes:                 {"wave_bytes", 4 * mib, 64 * mib, "bytes stored for one pulse with its relays, its copies and the windows that it changes"},
	MessageBytes:              {"message_bytes", 64 * kib, mib, "bytes in a WebSocket message"},
	BodyBytes:                 {"body_bytes", 256 * kib, 4 * mib, "bytes in an HTTP body"},
	BatchPulses:               {"batch_pulses", 100, 1000, "pulses in a batch"},
	WSMessagesPerS:            {"ws_messages_per_s", 25, 0, "messages a second on a WebSocket"},
	SubscriptionsPerSocket:    {"subscriptions_per_socket", 32, 4096, "subscriptions on a WebSocket"},
	StreamsPerEntity:          {"streams_per_entity", 10, 0, "open SSE streams and WebSockets for one entity"},
	RequestsPerMinPerAddress:  {"requests_per_min_per_address", 600, 0, "requests a minute from an address, without a valid key"},
	AcquiresPerHourPerAddress: {"acquires_per_hour_per_address", 60, 0, "acquires an hour from an address"},
	ConnectionsPerAddress:     {"connections_per_address", 1000, 0, "open connections from an address"},
	Connections:               {"connections", 200_000, 1_000_000, "open connections, on the whole node"},
	QuarantineAfterRejections: {"quarantine_after_rejections", 1000, 0, "rate-limited requests in 10 minutes before an entity is quarantined"},
	QuarantineSeconds:         {"quarantine_seconds", 3600, 3600, "seconds that an automatic quarantine lasts"},
	EstablishedAfterSeconds:   {"established_after_seconds", 3 * 86400, 3 * 86400, "seconds without quarantine before a new entity is established"},
	EstablishedAfterPulses:    {"established_after_pulses", 50, 50, "pulses before a new entity is established"},
	ChangesPerMin:             {"changes_per_min", 600, 0, "reshapes, new beacons and logins a minute by one entity; a reshape counts once more for each 16 KiB that it stores"},
	ProposalsPerDay:           {"proposals_per_day", 100, 0, "proposals a day by one entity"},
	CommentsPerHour:           {"comments_per_hour", 300, 0, "comments and endorsements an hour by one entity"},
	NameBytes:                 {"name_bytes", 256, 256, "bytes in a kind, tag, identity, title or idempotency key"},
	TextBytes:                 {"text_bytes", 16 * kib, 16 * kib, "bytes in a purpose, origin, reason, proposal or comment"},
	Tags:                      {"tags", 64, 64, "tags on a pulse, or kinds on a link"},
	Offerings:                 {"offerings", 64, 256, "offerings of a beacon"},
	ChannelsPerBeacon:         {"channels_per_beacon", 128, 4096, "channels that a beacon joins"},
	LinksPerBeacon:            {"links_per_beacon", 256, 4096, "links from a beacon"},
	MetaBytes:                 {"meta_bytes", 8 * kib, 8 * kib, "bytes in a beacon's meta or a proposal's spec"},
	SchemaBytes:               {"schema_bytes", 16 * kib, 16 * kib, "bytes in a signal schema"},
	SchemaDepth:               {"schema_depth", 12, 12, "nested subschemas in a signal schema"},
	ProcessorBytes:            {"processor_bytes", 64 * kib, 64 * kib, "bytes in a beacon's processors"},
	ProcessorSteps:            {"processor_steps", 16, 16, "inbound steps, and outbound steps"},
	ProcessorSearches:         {"processor_searches", 32, 32, "contains conditions among inbound steps, and among outbound steps"},
	WindowSize:                {"window_size", 100_000, 1_000_000, "signals in a window"},
	ThrottleMax:               {"throttle_max", 10_000, 100_000, "signals that a throttle allows in its span"},
	PagePulses:                {"page_pulses", 1000, 1000, "items in a page"},
	PageBytes:                 {"page_bytes", 8 * mib, 8 * mib, "bytes after which a page ends early, with has_more"},
	InflightRequests:          {"inflight_requests", 65_536, 65_536, "pulses and changes waiting for the disk, on the whole node"},
	InflightBytes:             {"inflight_bytes", 64 * mib, 64 * mib, "bytes waiting for the disk, on the whole node"},
}

func (l Limit) String() string { return Table[l].Name }

// Limits holds a node's value for each Limit. 0 means none. In a cluster they change with the leader, so read one
// where it is used.
type Limits struct{ values [limitCount]atomic.Int64 }

// Get returns a limit, or 0 for none.
func (ls *Limits) Get(l Limit) int { return int(ls.values[l].Load()) }

// Adopt takes on the limits that another node's ByName gave. It keeps those that the other does not know.
func (ls *Limits) Adopt(named map[string]int) {
	for l, row := range Table {
		if value, known := named[row.Name]; known {
			ls.values[l].Store(int64(value))
		}
	}
}

// The profiles.
const (
	Public = "public"
	Swarm  = "swarm"
)

// NewLimits returns a profile's limits, overridden by settings of the form name=value.
func NewLimits(profile string, settings ...string) (*Limits, error) {
	named := map[string]int{}
	for _, row := range Table {
		if named[row.Name] = row.Public; profile == Swarm {
			named[row.Name] = row.Swarm
		}
	}
	for _, setting := range settings {
		name, text, _ := strings.Cut(setting, "=")
		l := strings.ToLower(strings.TrimSpace(name))
		if _, known := named[l]; !known {
			return nil, fmt.Errorf("there is no limit %q; GET /v1/limits and docs/reference.md list them", name)
		}
		value, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || value < 0 {
			return nil, fmt.Errorf("limit %s needs a whole number, or 0 for none, not %q", l, text)
		}
		named[l] = value
	}
	if named[PowBits.String()] > 32 {
		return nil, fmt.Errorf("limit %s is at most 32: no client would solve more before its challenge expired", PowBits)
	}
	limits := new(Limits)
	limits.Adopt(named)
	return limits, nil
}

// ByName lists the limits as /v1/limits shows them.
func (ls *Limits) ByName() map[string]int {
	named := make(map[string]int, limitCount)
	for l := range limitCount {
		named[l.String()] = ls.Get(l)
	}
	return named
}

// unlimited stands for a limit of 0 in arithmetic, with room to add to it.
const unlimited = 1<<31 - 2

// Max returns a limit as a number to compare with.
func (ls *Limits) Max(l Limit) int {
	if ls.Get(l) == 0 {
		return unlimited
	}
	return ls.Get(l)
}

// Check refuses the field at path as too large if its size passes the limit.
func (ls *Limits) Check(l Limit, path string, size int) error {
	if size <= ls.Max(l) {
		return nil
	}
	e := ls.Refuse(TooLarge, l)
	e.Message, e.Detail.Path = fmt.Sprintf("%s is too large at %d: %s", path, size, e.Message), path
	return e
}

// Refuse makes the refusal for a limit that was hit.
func (ls *Limits) Refuse(code Code, l Limit) *Error {
	return &Error{
		Code:    code,
		Message: fmt.Sprintf("the limit is %d %s", ls.Get(l), Table[l].About),
		Detail:  Detail{Limit: l.String(), Max: ls.Get(l)},
		Hint:    fmt.Sprintf("The operator sets this with --limit %s=N. To ask for more, POST /v1/proposals.", l),
	}
}

// Throttled makes the refusal for a rate that was passed.
func (ls *Limits) Throttled(l Limit, wait time.Duration) *Error {
	return ls.Refuse(RateLimited, l).After(wait)
}
