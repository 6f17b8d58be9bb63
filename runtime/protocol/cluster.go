package protocol

import (
	"net"
	"strconv"
	"strings"
)

// The roles of a cluster's members.
const (
	Leader      = "leader"
	Follower    = "follower"
	Joining     = "joining" // it takes the log, and has no vote until it has caught up
	Unreachable = "unreachable"
)

// Cluster is the reply of GET /admin/cluster, and of the calls that change the cluster.
type Cluster struct {
	Members          []Member `json:"members"`
	AuthorityExpires Time     `json:"authority_expires"`
}

// Member is one node, as the node that was asked sees it.
type Member struct {
	Address string `json:"address"`
	ID      string `json:"id"`
	Role    string `json:"role"`
	Voter   bool   `json:"voter"`
	URL     string `json:"url,omitempty"`
	Version string `json:"version,omitempty"`
	Applied uint64 `json:"applied"` // the index of the last entry of the log that its data shows
	Lag     uint64 `json:"lag"`     // entries behind the member that is furthest ahead
	Problem string `json:"problem,omitempty"`
}

// MemberRequest is the body of POST /admin/cluster/add, remove and transfer.
type MemberRequest struct {
	Address string `json:"address,omitzero"`
}

// ParseMember returns a member's address in the one spelling by which the nodes compare it.
func ParseMember(path, address string) (string, error) {
	host, port, err := net.SplitHostPort(Fold(strings.TrimSpace(address)))
	number, badPort := strconv.ParseUint(port, 10, 16)
	if err != nil || badPort != nil || number == 0 || host == "" || len(host) > 253 || strings.ContainsAny(host, "@/ ") {
		return "", Invalid(path, "must be HOST:PORT, as in a node's --cluster-listen, not %.100q", address)
	}
	return net.JoinHostPort(host, strconv.FormatUint(number, 10)), nil
}
