package api

// PageConfig is what the operator chose for the pages.
type PageConfig struct{}

// pageState is what the pages keep.
type pageState struct{}

func (*Server) startPages() {}

func (c *call) refuse(err error) { c.server.refuse(c.w, err) }

func (*Server) byCookie(*call) (*caller, error) { return nil, errNoKey }
