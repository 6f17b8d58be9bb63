package protocol

// The hits protocol's limits.
const (
	hitsLimits Limit = hiveLimits + iota
)

var hitsRows = map[Limit]Row{}
