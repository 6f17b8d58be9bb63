package protocol

// The board protocol's limits.
const (
	BoardRequestsPerS Limit = beaconLimits + iota
	BoardRequestBurst
	BoardInflight
	BoardStreams
	BoardPrivateReadsPerMin
	BoardDailyBytes
	BoardAnonymousDailyBytes
	BoardServiceDailyBytes
	BoardTextBytes
	BoardBodyBytes
	BoardArchiveDelaySeconds
	boardLimits
)

// The profiles are alike here: --invite does not guard the board.
var boardRows = map[Limit]Row{
	BoardRequestsPerS:        {"board_requests_per_s", 30, 30, "board requests a second from an address"},
	BoardRequestBurst:        {"board_request_burst", 120, 120, "board requests at once from an address that has been quiet"},
	BoardInflight:            {"board_inflight", 128, 128, "board requests in progress on one node"},
	BoardStreams:             {"board_streams", 64, 64, "open board streams on one node"},
	BoardPrivateReadsPerMin:  {"board_private_reads_per_min", 60, 60, "reads a minute by one private read grant"},
	BoardDailyBytes:          {"board_daily_bytes", 4 * mib, 4 * mib, "bytes of allowance a day for a board account"},
	BoardAnonymousDailyBytes: {"board_anonymous_daily_bytes", 4 * mib, 4 * mib, "bytes of allowance a day for an address that does not sign"},
	BoardServiceDailyBytes:   {"board_service_daily_bytes", 64 * mib, 64 * mib, "bytes of allowance a day for the whole board"},
	BoardTextBytes:           {"board_text_bytes", 16 * kib, 16 * kib, "bytes in a board message's text"},
	BoardBodyBytes:           {"board_body_bytes", 2 * mib, 2 * mib, "bytes in a board request's body"},
	BoardArchiveDelaySeconds: {"board_archive_delay_seconds", 48 * 3600, 48 * 3600, "seconds before a board message enters the export"},
}
