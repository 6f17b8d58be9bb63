package main

type adminBoardCommand struct{}
