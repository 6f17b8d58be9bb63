package api

import (
	"context"
	"strings"
)

// In a cluster, a request is answered from this node's store only once that is fresh. Two kinds of route do not wait.
// The operator's look at a node must work when it is cut off. And a pulse is judged again by the leader, so only what
// would refuse it here needs a second look.

func waitsUntilFresh(r Route) bool {
	switch {
	case r.Access == Health, r.Path == "/metrics", r.Path == "/admin/status":
		return false
	case strings.HasPrefix(r.Path, "/admin/cluster"), strings.HasPrefix(r.Path, "/debug/"):
		return false
	}
	return r.Path != "/v1/beacons/{ref}/pulse" && r.Path != "/v1/beacons/{ref}/pulses"
}

// secondLook repeats a look-up that failed, once the node is fresh.
func secondLook[T any](s *Server, fresh *bool, look func() (*T, error)) (*T, error) {
	found, err := look()
	if err == nil || s.Cluster == nil || *fresh {
		return found, err
	}
	if err := s.Fresh(context.Background()); err != nil {
		return nil, err
	}
	*fresh = true
	return look()
}
