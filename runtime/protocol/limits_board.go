package protocol

// The board protocol's limits.
const (
	boardLimits Limit = beaconLimits + iota
)

var boardRows = map[Limit]Row{}
