package browser

import (
	"testing"

	"beacon/tests/node"
)

func TestTheBoardTakesAPostAndFollowsWhatHappensNext(t *testing.T) {
	n, c := start(t, "--board", "127.0.0.1:0")
	b, board := open(t, n), c.Anonymous()
	b.url, board.URL = n.Neighbour("board"), n.Neighbour("board")
	b.visit("/")
	eval[bool](b, `document.querySelector('textarea').value = '<b>typed</b>', document.querySelector('form[method=post] button').focus(), true`)
	b.press("\r")
	has(t, b.text(), "Conversation", "<b>typed</b>")

	b.visit("/r/lobby")
	id := board.Get("/api/messages").OK().Str("messages.0.id")
	if hid := node.Run(t, nil, "", "admin", "--data", n.Data, "board", "hide", id, "--reason", "<i>spam</i>"); hid.Code != 0 {
		t.Fatal(hid.Stderr)
	}
	b.until(`document.body.innerText.includes('Hidden by the operator: <i>spam</i>')`)
	lacks(t, b.text(), "typed", "new messages")
	board.Get("/w/lobby/main?text=more").OK()
	b.until(`document.body.innerText.includes('There are new messages')`)
}
