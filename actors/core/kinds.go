package core

import (
	"time"

	"beacon/actors/beacon"
	"beacon/actors/channel"
	"beacon/actors/claim"
	"beacon/actors/entity"
	"beacon/actors/proposal"
	"beacon/actors/round"
	"beacon/actors/wave"
)

// kinds lists the actors that own state.
func (c *Core) kinds() []round.Kind {
	return append([]round.Kind{
		{
			Name: wave.EntityKind, Wake: entity.New, Idle: entity.Memory(c.Limits), Passing: entity.Passing,
			Steps: []any{entity.Create{}, entity.Login{}, entity.AddBeacon{}, entity.Act{}, entity.Draw{}, entity.SetTrust{}},
		},
		{
			Name: wave.BeaconKind, Wake: beacon.New, Idle: time.Minute, Passing: beacon.Passing,
			Steps: []any{beacon.Reshape{}, beacon.SetStatus{}, beacon.Evict{}},
		},
		{Name: wave.ChannelKind, Wake: channel.New, Idle: 5 * time.Minute}, // a large one is slow to wake
		{Name: claim.Kind, Wake: claim.New, Idle: sweepEvery, Steps: []any{claim.Take{}}},
		{Name: proposal.Kind, Wake: proposal.New, Idle: time.Minute, Steps: []any{proposal.Create{}, proposal.Append{}}},
	}, c.Kinds...)
}

// Define adds kinds of actor. Call it before Start.
func (c *Core) Define(kinds ...round.Kind) { c.Kinds = append(c.Kinds, kinds...) }
