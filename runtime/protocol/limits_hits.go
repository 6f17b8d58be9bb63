package protocol

// The hits protocol's limits.
const (
	HitsBodyBytes Limit = hiveLimits + iota
	HitsPerBatch
	HitsSitesPerKey
	HitsDayBytes
	HitsPendingChecks
	hitsLimits
)

var hitsRows = map[Limit]Row{
	HitsBodyBytes:     {"hits_body_bytes", 4 * mib, 4 * mib, "bytes in a batch of crawler hits"},
	HitsPerBatch:      {"hits_per_batch", 500, 500, "crawler hits in a batch"},
	HitsSitesPerKey:   {"hits_sites_per_key", 10_000, 10_000, "sites in a day that one key reports on through a wildcard"},
	HitsDayBytes:      {"hits_day_bytes", 4 * mib, 4 * mib, "bytes of distinct paths, and of agents, that one site's totals name in a day"},
	HitsPendingChecks: {"hits_pending_checks", 10_000, 10_000, "crawler hits that wait for reverse DNS or a key directory"},
}
