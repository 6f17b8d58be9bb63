package main

import "beacon/gateway/api"

type webFlags struct{}

func (*webFlags) pageConfig() (api.PageConfig, error) { return api.PageConfig{}, nil }
