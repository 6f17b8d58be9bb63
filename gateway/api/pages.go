package api

// PageConfig is what the operator chose for the pages.
type PageConfig struct{}
