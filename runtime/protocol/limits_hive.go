package protocol

// The hive protocol's limits.
const (
	HiveBurst Limit = boardLimits + iota
	HiveEventsPerMin
	HiveMuteAfter
	HiveMuteSeconds
	HiveTags
	HiveSubscriptions
	HiveFilters
	HiveFilterValues
	HiveResults
	HiveQuerySteps
	HiveKeys
	HiveChannels
	HiveChannelMembers
	HiveOffers
	hiveLimits
)

var hiveRows = map[Limit]Row{
	HiveBurst:          {"hive_burst", 60, 60, "events at once from a Hive key, and half that until it is vouched"},
	HiveEventsPerMin:   {"hive_events_per_min", 120, 0, "events a minute from a Hive key, and half that until it is vouched"},
	HiveMuteAfter:      {"hive_mute_after", 30, 30, "rate-limited events in a minute before a Hive key is muted"},
	HiveMuteSeconds:    {"hive_mute_seconds", 600, 600, "seconds that the Hive relay's mute lasts"},
	HiveTags:           {"hive_tags", 256, 2000, "tags on a Hive event"},
	HiveSubscriptions:  {"hive_subscriptions", 64, 1024, "subscriptions on a Hive socket"},
	HiveFilters:        {"hive_filters", 10, 10, "filters in a Hive query"},
	HiveFilterValues:   {"hive_filter_values", 1000, 1000, "values in all the filters of a Hive query"},
	HiveResults:        {"hive_results", 500, 5000, "stored events for one Hive filter, or rows in a page"},
	HiveQuerySteps:     {"hive_query_steps", 200_000, 2_000_000, "index entries read for one Hive query"},
	HiveKeys:           {"hive_keys", 16, 16, "keys proved on a Hive socket, or linked to one member"},
	HiveChannels:       {"hive_channels", 256, 10_000, "channels made by Hive members"},
	HiveChannelMembers: {"hive_channel_members", 500, 500, "keys that have joined a Hive channel"},
	HiveOffers:         {"hive_offers", 100, 100, "offers in a Hive session"},
}
