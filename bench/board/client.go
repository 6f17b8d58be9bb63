package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"time"

	"beacon/bench/load"
	"beacon/runtime/board"
	"beacon/runtime/signing"
)

const clients = 64

// conn sends commands one at a time. Like the driver for pulses it uses no http.Client, which costs more than the node.
type conn struct {
	net.Conn
	replies *bufio.Reader
	request []byte
	reply   bytes.Buffer
}

func (n *node) dial() (*conn, error) {
	c, err := net.Dial("tcp", n.board)
	return &conn{Conn: c, replies: bufio.NewReaderSize(c, load.BufferSize)}, err
}

// send returns the answer, which is good until the next. A refusal is an error.
func (c *conn) send(command []byte) ([]byte, error) {
	c.request = fmt.Appendf(c.request[:0], "POST /v1/command HTTP/1.1\r\nHost: board\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(command), command)
	if _, err := c.Write(c.request); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.replies, nil)
	if c.reply.Reset(); err == nil {
		_, err = c.reply.ReadFrom(response.Body)
	}
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%.100s: %s", command, &c.reply)
	}
	return c.reply.Bytes(), err
}

// flood makes posts from 64 connections. Each must get a new receipt.
func (n *node) flood(ctx context.Context, count int, post func(i int) []byte) (load.Result, error) {
	conns := make([]*conn, clients)
	for i := range conns {
		var err error
		if conns[i], err = n.dial(); err != nil {
			return load.Result{}, err
		}
		defer conns[i].Close()
	}
	return load.Calls{Workers: clients, Count: count}.Repeat(ctx, func(worker, i int) error {
		answer, err := conns[worker].send(post(i))
		if err == nil && !bytes.Contains(answer, []byte(`"duplicate":false`)) {
			err = fmt.Errorf("a post was answered with %s", answer)
		}
		return err
	})
}

func encode(command board.Command, key, enrolled *signing.Key) []byte {
	if key != nil {
		command.Sign(service, time.Now().Unix(), key, enrolled)
	}
	return board.Encode(&command)
}

// words are made of common letters, so that a rare word shares its parts with the rest, as it does in a language.
var words = func() (all []string) {
	const letters = "eeeeeettttaaaaoooiiinnnssshhrrrddllcumwfgypbvk"
	random := rand.New(rand.NewPCG(1, 1))
	for range 50_000 {
		word := make([]byte, 2+random.IntN(8))
		for i := range word {
			word[i] = letters[random.IntN(len(letters))]
		}
		all = append(all, string(word))
	}
	return all
}()

const textBytes = 256

// prose returns a text that depends only on its number, with words as unevenly used as a language's.
func prose(number int) string {
	choose := rand.NewZipf(rand.New(rand.NewPCG(2, uint64(number))), 1.05, 2, uint64(len(words)-1))
	var text strings.Builder
	for text.Len() < textBytes {
		text.WriteString(words[choose.Uint64()] + " ")
	}
	return text.String()[:textBytes]
}
