package main

type hiveCommand struct{}
