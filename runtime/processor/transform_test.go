package processor

import (
	"strings"
	"testing"
)

func TestPayloadEdits(t *testing.T) {
	for _, c := range []struct{ step, before, after string }{
		{`"pick","paths":["payload.c","payload.a.y"]`, `{"a":{"x":1,"y":2},"b":3,"c":null}`, `{"a":{"y":2},"c":null}`},
		{`"pick","paths":["payload.a.x","payload.a"]`, `{"a":{"x":1,"y":2},"b":3}`, `{"a":{"x":1,"y":2}}`},
		{`"pick","paths":["payload.a.z"]`, `{"a":{"x":1}}`, `{}`},
		{`"pick","paths":["payload.a"]`, `"text"`, `{}`},
		{`"pick","paths":["payload.a.2","payload.a.0.x"]`, `{"a":[{"x":1,"y":2},3,4]}`, `{"a":[{"x":1},4]}`},
		{`"pick","paths":["payload.a"]`, `{"a":1}`, `{"a":1}`},
		{`"pick","paths":["payload"]`, `7`, `7`},
		{`"rename","from":"payload.a","to":"payload.z.y"`, `{"a":1,"b":2}`, `{"b":2,"z":{"y":1}}`},
		{`"rename","from":"payload.a.x","to":"payload.b"`, `{"a":{"x":1},"b":2}`, `{"a":{},"b":1}`},
		{`"rename","from":"payload.a","to":"payload.a.b"`, `{"a":1}`, `{"a":{"b":1}}`},
		{`"rename","from":"payload.data","to":"payload"`, `{"data":[1],"x":2}`, `[1]`},
		{`"rename","from":"payload.a.0","to":"payload.head"`, `{"a":[1,2]}`, `{"a":[2],"head":1}`},
		{`"rename","from":"payload.none","to":"payload.b"`, `{"b":2}`, `{"b":2}`},
		{`"rename","from":"payload.a","to":"payload.b.x"`, `{"a":1,"b":[]}`, `{"a":1,"b":[]}`},
		{`"rename","from":"payload.a","to":"payload.a"`, `{"a":1}`, `{"a":1}`},
		{`"set","path":"payload.b.c.d","value":null`, `{"a":1,"c":2}`, `{"a":1,"b":{"c":{"d":null}},"c":2}`},
		{`"set","path":"payload.a.b","value":1`, `{"a":"in the way"}`, `{"a":{"b":1}}`},
		{`"set","path":"payload.a","value":1`, `null`, `{"a":1}`},
		{`"set","path":"payload.a.1","value":0`, `{"a":[1,2]}`, `{"a":[1,0]}`},
		{`"set","path":"payload.a.2","value":0`, `{"a":[1,2]}`, `{"a":[1,2]}`},
		{`"set","path":"payload.😀","value":1`, `{"\ue000":2}`, "{\"😀\":1,\"\ue000\":2}"},
		{`"set","path":"payload","value":[1]`, `{"a":1}`, `[1]`},
		{`"set","path":"payload.a","value":1.0`, `{"a":1}`, `{"a":1}`},
		{`"set","path":"payload.a","value":2},{"op":"set","path":"payload.a","value":1`, `{"a":1}`, `{"a":1}`},
	} {
		out := once(t, `[{"op":`+c.step+`}]`, reading(c.before))
		changed := c.before != c.after
		expect(t, c.step, string(out.Signal.Payload), c.after)
		expect(t, c.step+": transformed, altered", [2]bool{out.Signal.Transformed, out.Altered}, [2]bool{changed, changed})
	}
}

func TestSetKindAndPhase(t *testing.T) {
	in := reading("1")
	in.Signal.Phase = []byte("0.5")
	for step, want := range map[string]string{
		`"kind","value":"other"`:   `{"kind":"other","payload":1,"phase":0.5,"tags":[]} transformed`,
		`"kind","value":"reading"`: `{"kind":"reading","payload":1,"phase":0.5,"tags":[]}`,
		`"phase","value":1`:        `{"kind":"reading","payload":1,"phase":1,"tags":[]} transformed`,
		`"phase","value":null`:     `{"kind":"reading","payload":1,"tags":[]} transformed`,
	} {
		expect(t, step, show(once(t, `[{"op":"set","path":`+step+`}]`, in).Signal), want)
	}
}

func TestTagAddsOnlyWhatIsMissingToItsOwnCopy(t *testing.T) {
	in, shared := reading("{}"), []string{"a", "spare", "spare"}
	in.Signal.Tags = shared[:1]
	out := once(t, `[{"op":"tag","tags":["b","a","b"]}]`, in)
	expect(t, "tags", strings.Join(out.Signal.Tags, " "), "a b")
	expect(t, "the input's array", strings.Join(shared, " "), "a spare spare")
	expect(t, "altered but not transformed", out.Altered && !out.Signal.Transformed, true)
	expect(t, "altered by a tag it had", once(t, `[{"op":"tag","tags":["a"]}]`, in).Altered, false)
}
