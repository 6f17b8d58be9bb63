package wave

import "beacon/runtime/system"

// The kinds of actor that pulses pass through.
const (
	EntityKind  = "entity"
	BeaconKind  = "beacon"
	ChannelKind = "channel"
	RoundsKind  = "rounds"
)

// Home is round.Rounds, the actor that opens rounds, and that everything returns to.
var Home = system.Name{Kind: RoundsKind}

// Entity names an entity's actor.
func Entity(id string) system.Name { return system.Name{Kind: EntityKind, Key: id} }

// Beacon names a beacon's actor. Since the handle is the name, two beacons cannot have one handle.
func Beacon(handle string) system.Name { return system.Name{Kind: BeaconKind, Key: handle} }

// Channel names a channel's actor.
func Channel(name string) system.Name { return system.Name{Kind: ChannelKind, Key: name} }
