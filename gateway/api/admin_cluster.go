package api

func clusterRoutes() []Route { return nil }
