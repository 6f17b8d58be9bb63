package lab

import (
	"errors"
	"strings"
	"time"

	"beacon/bench/lab/topology"
	"beacon/bench/load"
)

// A Result is all that a run saw.
type Result struct {
	Summary
	Graph      *topology.Graph // every route that a pulse could take
	Deliveries []Delivery      // by pulse, then hops, then beacon
	Pulses     []Pulse         // those that the node took
	Beacons    []Beacon        // as Graph numbers them
}

// Origin says what made a summary. The hardware is the lab's, which is also the node's unless that is remote.
type Origin struct {
	Version     string    `json:"version"`
	Started     time.Time `json:"started"`
	Hardware    string    `json:"hardware"`
	Node        string    `json:"node"`
	NodeVersion string    `json:"node_version"`
	Seed        uint64    `json:"seed"`
}

// Summary is summary.json. docs/lab.md defines its measures.
type Summary struct {
	Origin
	Settings Settings `json:"settings"`

	BeaconCount  int     `json:"beacons"`
	Edges        int     `json:"edges"`
	ReadySeconds float64 `json:"ready_s"`
	Seconds      float64 `json:"seconds"`

	Sent      int `json:"pulses"`
	Dropped   int `json:"dropped"`
	Refused   int `json:"refused"`
	Delivered int `json:"deliveries"`
	Relays    int `json:"relays"`

	Coverage          float64 `json:"coverage"`
	Reached           float64 `json:"reached"`
	MeanHops          float64 `json:"mean_hops"`
	RelaysPerDelivery float64 `json:"relays_per_delivery"`
	PulseRate         float64 `json:"pulses_per_s"`
	DeliveryRate      float64 `json:"deliveries_per_s"`

	Latency        load.Latency `json:"latency"`
	ReceiptLatency load.Latency `json:"receipt_latency"`
	SendLag        load.Latency `json:"send_lag,omitzero"` // how late the lab was for its schedule
	Hops           []Hop        `json:"hops"`
	CutOff         CutOff       `json:"cut_off"`
	Busiest        []Beacon     `json:"busiest"`
	Suspended      []Suspended  `json:"suspended"`

	Receipts Receipts `json:"receipts"`
	Warnings []string `json:"warnings"` // about the file
	Problems []string `json:"problems"`
}

// Err is nil if the run went as planned, and every pulse arrived as often as its receipt says.
func (s *Summary) Err() error {
	if len(s.Problems) == 0 {
		return nil
	}
	return errors.New(strings.Join(s.Problems, "; "))
}

// Settings are an experiment's, with their defaults. The load is the first sender's.
type Settings struct {
	*topology.Shape
	File     string `json:"file,omitempty"`
	Directed bool   `json:"directed"` // some edge goes one way
	Sender
	InFlight int      `json:"in_flight,omitzero"`
	Senders  []Sender `json:"senders,omitempty"` // if there are several
}

// A Sender is an entry beacon, with its load.
type Sender struct {
	Entry        string `json:"entry"`
	PayloadBytes int    `json:"payload_bytes"` // of its first
	topology.Load
}

// A Hop is the deliveries that came after so many relays.
type Hop struct {
	Hops       int          `json:"hops"`
	Deliveries int          `json:"deliveries"`
	Latency    load.Latency `json:"latency"`
}

// CutOff accounts for the beacons that pulses missed.
type CutOff struct {
	HopLimit     Cut `json:"hop_limit"`
	FanoutBudget Cut `json:"fanout_budget"`
	WaveBytes    Cut `json:"wave_bytes"`
	Steps        Cut `json:"steps"` // or a suspension
	NoRoute      Cut `json:"no_route"`
}

// A Cut is one cause. For a budget, Pulses counts the receipts that name it. Beacons is a mean over all pulses.
type Cut struct {
	Pulses  int     `json:"pulses"`
	Beacons float64 `json:"beacons"`
}

// Receipts holds what the node promised against what arrived.
type Receipts struct {
	Promised   int  `json:"deliveries"`
	Missing    int  `json:"missing"`
	Unexpected int  `json:"unexpected"`
	Reconciled bool `json:"reconciled"`
}

// Suspended says when a suspension was in place, and how many pulses had been sent by then.
type Suspended struct {
	Beacon  string  `json:"beacon"`
	Seconds float64 `json:"at_s"`
	After   int     `json:"after_pulses"`
}

// A Delivery is one pulse, or a relay of it, in one inbox.
type Delivery struct {
	Pulse, Beacon, From, Hops int32
	Latency                   time.Duration
}

// A Pulse is how one of them fared.
type Pulse struct {
	Number, Entry int
	Due           time.Duration
	Reached       int
	Slowest       time.Duration // of its deliveries
}

// A Beacon is one beacon's part in a run.
type Beacon struct {
	Name     string `json:"beacon"`
	Degree   int    `json:"degree"`
	Received int    `json:"received"`
	PassedOn int    `json:"passed_on"` // deliveries that came straight from it

	Hops, From       int  `json:"-"` // of its nearest delivery, if it had any
	Entry, Suspended bool `json:"-"`
}
