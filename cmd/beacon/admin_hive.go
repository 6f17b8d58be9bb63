package main

type adminHiveCommand struct{}
