package api

// secondLook repeats a look-up that failed, once the node is fresh. A pulse does not wait for that, so a cluster's node
// may not yet know its key or its beacons.
func secondLook[T any](s *Server, fresh *bool, look func() (*T, error)) (*T, error) {
	found, err := look()
	if err == nil || s.Cluster == nil || *fresh {
		return found, err
	}
	if err := s.Fresh(); err != nil {
		return nil, err
	}
	*fresh = true
	return look()
}
