package main

type boardCommand struct{}
