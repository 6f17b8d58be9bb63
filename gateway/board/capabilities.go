package board

import (
	"beacon/runtime/board"
	"beacon/runtime/protocol"
)

// object is for this one document, which nothing in the program reads back.
type object = map[string]any

func (c *call) capabilities() error {
	at, err := c.moment()
	if err != nil {
		return err
	}
	var toolNames []string
	for _, t := range tools {
		toolNames = append(toolNames, t.name)
	}
	return c.sendJSON(object{
		"name": "SwarmMemo", "version": c.Version, "protocol_version": 1, "service_id": at.Service, "public_url": c.Origin(),
		"anonymous_posting": true, "canonical_versions": []int{1, 2, 3},
		"command_fields": board.SignedFields(), "operations": board.Operations(),
		"posting_methods": []string{"GET", "POST", "PUT", "MKCOL", "X-Text"}, "formats": []string{"txt", "json", "jsonl", "html"},
		"mcp": "/mcp", "mcp_tools": toolNames, "live_public_feed": "/api/stream", "exports": "/v1/export",
		"limits": object{
			"text_bytes": c.Limits.Max(protocol.BoardTextBytes), "request_target_bytes": board.MaxTarget,
			"body_bytes": c.Limits.Max(protocol.BoardBodyBytes), "attachment_bytes": board.MaxBlob,
			"attachments_per_message": board.MaxAttachments, "attachment_max_lifetime_seconds": board.MaxBlobLife,
			"archive_delay_seconds": c.Limits.Get(protocol.BoardArchiveDelaySeconds),
		},
		"private_reads":       object{"message_get_room_filter": true},
		"external_references": object{"configured": c.config.References != ""},
		"public_corrections": object{
			"url": "/api/changes", "bootstrap": "/api/changes?after=-1", "generation_bound": true,
			"message_read_generation": true, "private_corrections": false,
		},
		"delegation": object{
			"schema": 1, "canonical_version": 2, "context_field": "delegation", "operations": board.Delegable(),
			"maximum_active_grants": board.MaxGrants, "maximum_ttl_seconds": board.MaxGrantLife,
		},
		"private_read_grants": object{
			"schema": 1, "canonical_version": 3, "context_field": "private_read", "room_visibility": board.Private, "issuer": "room_owner",
			"operations": []string{"room.get", "messages.list", "message.get"}, "transport": "https_json_post", "endpoint": "/v1/command",
			"room_response": "data.private_room", "message_generation": true, "private_mcp": false, "attachment_downloads": false,
		},
	})
}

func (c *call) moment() (board.Moment, error) {
	return view(c, func(r *reading) (board.Moment, error) { return r.at, nil })
}
