package protocol

// The hive protocol's limits.
const (
	hiveLimits Limit = boardLimits + iota
)

var hiveRows = map[Limit]Row{}
