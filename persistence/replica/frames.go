package replica

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"net"

	"github.com/go-json-experiment/json"
)

// maxFrame is above any greeting, and any part of a copy.
const maxFrame = 1 << 30

func send(conn net.Conn, frame []byte) error {
	_, err := (&net.Buffers{binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame}).WriteTo(conn)
	return err
}

func receive(conn net.Conn) ([]byte, error) {
	var size uint32
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > maxFrame {
		return nil, fmt.Errorf("a frame of %d bytes", size)
	}
	frame := make([]byte, size)
	_, err := io.ReadFull(conn, frame)
	return frame, err
}

func sendJSON(conn net.Conn, g greeting) error {
	frame, err := json.Marshal(g)
	return cmp.Or(err, send(conn, frame))
}

func receiveJSON(conn net.Conn, g *greeting) error {
	frame, err := receive(conn)
	return cmp.Or(err, json.Unmarshal(frame, g))
}
