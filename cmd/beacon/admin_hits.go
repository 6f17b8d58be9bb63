package main

type adminHitsCommand struct{}
