package pages

import (
	"bytes"
	_ "embed"
	"text/template"

	"beacon/runtime/protocol"
)

//go:embed templates/llms.txt
var guideSource string

var guide = template.Must(template.New("llms.txt").Parse(guideSource))

// Guide is /llms.txt: all that an agent needs to take part, in one read.
type Guide struct {
	protocol.Discovery
	Limits *protocol.Limits // nil for a caller who may not see them
}

type limitInForce struct {
	protocol.Row
	Value int
}

// Text returns the guide in Markdown.
func (g Guide) Text() ([]byte, error) {
	data := struct {
		protocol.Discovery
		Limits []limitInForce
	}{Discovery: g.Discovery}
	for limit := protocol.PowBits; g.Limits != nil && limit <= protocol.PageBytes; limit++ { // the rest are not a caller's concern
		data.Limits = append(data.Limits, limitInForce{protocol.Table[limit], g.Limits.Get(limit)})
	}
	var text bytes.Buffer
	err := guide.Execute(&text, data)
	return text.Bytes(), err
}
