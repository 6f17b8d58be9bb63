package processor

import (
	"errors"
	"strings"
	"testing"

	"beacon/runtime/protocol"
)

func refusalOf(t *testing.T, source, path string) protocol.Error {
	t.Helper()
	_, err := Compile(canonical(source), publicLimits(t))
	e, ok := errors.AsType[*protocol.Error](err)
	if !ok || e.Code != protocol.BadProcessor || e.Detail.Path != path || !strings.HasPrefix(e.Message, path+" ") {
		t.Fatalf("%.200s\n got %v\nwant bad_processor at %s", source, err, path)
	}
	return *e
}

func repeated(item string, n int) string { return strings.Repeat(item+",", n-1) + item }

func TestEmptyPrograms(t *testing.T) {
	for _, source := range []string{"", "null", "{}", `{"inbound":null,"outbound":[]}`} {
		program, err := Compile([]byte(source), publicLimits(t))
		expect(t, source, err == nil && len(program.Inbound)+len(program.Outbound) == 0, true)
	}
}

func TestRefusalsOfTheWhole(t *testing.T) {
	for source, path := range map[string]string{
		`[]`:                           "processors",
		`{"inbond":[]}`:                "processors.inbond",
		`{"inbound":{}}`:               "processors.inbound",
		`{"inbound":["echo"]}`:         "processors.inbound[0]",
		`{"outbound":[{"op":"echo"}]}`: "processors.outbound[0].op",
	} {
		refusalOf(t, source, path)
	}
}

func TestRefusalsNameTheStepAndField(t *testing.T) {
	const where = `"filter","where":[{"path":"kind","cmp":"exists"},`
	for step, field := range map[string]string{
		`"sample"`:                            "op",
		`7`:                                   "op",
		`"echo","knd":"x"`:                    "knd",
		`"echo","kind":""`:                    "kind",
		`"filter"`:                            "where",
		`"filter","where":[]`:                 "where",
		where + `1]`:                          "where[1]",
		where + `{"cmp":"exists"}]`:           "where[1].path",
		where + `{"path":"kind"}]`:            "where[1].cmp",
		where + `{"path":"kind","cmp":"eq"}]`: "where[1].value",
		where + `{"path":"kind","cmp":"eq","val":1}]`:                            "where[1].val",
		where + `{"path":"kind","cmp":"gt","value":true}]`:                       "where[1].value",
		where + `{"path":"kind","cmp":"in","value":"a"}]`:                        "where[1].value",
		where + `{"path":"kind","cmp":"exists","value":false}]`:                  "where[1].value",
		where + `{"path":"kind","cmp":"exists"}],"mode":"or"`:                    "mode",
		`"pick","paths":["kind"]`:                                                "paths[0]",
		`"pick","paths":["value"]`:                                               "paths[0]",
		`"pick","paths":["payload..a"]`:                                          "paths[0]",
		`"pick","paths":["payload."]`:                                            "paths[0]",
		`"pick","paths":["payload.1.2.3.4.5.6.7.8","payload.1.2.3.4.5.6.7.8.9"]`: "paths[1]",
		`"rename","from":"payload.a"`:                                            "to",
		`"rename","from":"tags","to":"payload.a"`:                                "from",
		`"set","path":"tags","value":[]`:                                         "path",
		`"set","path":"payload.a"`:                                               "value",
		`"set","path":"kind","value":1`:                                          "value",
		`"set","path":"phase"`:                                                   "value",
		`"set","path":"phase","value":1.01`:                                      "value",
		`"set","path":"payload.a.b.c.d.e","value":` + strings.Repeat("[", 60) + strings.Repeat("]", 60): "value",
		`"tag","tags":"a"`:                                  "tags",
		`"tag","tags":["a",""]`:                             "tags[1]",
		`"throttle","max":0,"per_seconds":1`:                "max",
		`"throttle","max":1,"per_seconds":0`:                "per_seconds",
		`"throttle","max":1,"per_seconds":1e300`:            "per_seconds",
		`"window","size":1.5,"aggregate":["sum"]`:           "size",
		`"window","size":2`:                                 "aggregate",
		`"window","size":2,"aggregate":["median"]`:          "aggregate[0]",
		`"window","size":2,"aggregate":["sum"],"field":"v"`: "field",
		`"window","size":2,"aggregate":["sum"],"pass":1`:    "pass",
		`"phase-align","period_ms":"1000"`:                  "period_ms",
		`"forward","to":"*"`:                                "to",
		`"forward","to":"bob"`:                              "to",
		`"forward","to":"beacon:bcn_0123"`:                  "to",
		`"forward","to":"channel:board.lobby"`:              "to",
	} {
		refusalOf(t, `{"inbound":[{"op":"echo"},{"op":`+step+`}]}`, "processors.inbound[1]."+field)
	}
}

func TestLimitsAreNamedAndLiftedByZero(t *testing.T) {
	long := strings.Repeat("x", 257)
	tags := `{"op":"tag","tags":[` + repeated(`"a"`, 64) + `]}`
	searches := `{"op":"filter","where":[` + repeated(`{"path":"kind","cmp":"contains","value":"a"}`, 33) + `]}`
	for _, c := range []struct{ steps, path, limit string }{
		{`{"op":"set","path":"payload","value":"` + strings.Repeat("x", 64<<10) + `"}`, "", "processor_bytes"},
		{repeated(`{"op":"echo"}`, 17), ".inbound[16]", "processor_steps"},
		{searches, ".inbound[0].where[32]", "processor_searches"},
		{`{"op":"window","size":100001,"aggregate":["sum"]}`, ".inbound[0].size", "window_size"},
		{`{"op":"throttle","max":10001,"per_seconds":1}`, ".inbound[0].max", "throttle_max"},
		{`{"op":"echo","kind":"` + long + `"}`, ".inbound[0].kind", "name_bytes"},
		{`{"op":"pick","paths":["payload.` + long + `"]}`, ".inbound[0].paths[0]", "name_bytes"},
		{tags + "," + tags, ".inbound[1].tags[0]", "tags"},
	} {
		source := `{"inbound":[` + c.steps + `]}`
		e := refusalOf(t, source, "processors"+c.path)
		expect(t, "limit", e.Detail.Limit, c.limit)
		expect(t, "hinted", strings.Contains(e.Hint, c.limit), true)
		_, err := Compile(canonical(source), &protocol.Limits{})
		expect(t, "without "+c.limit, err, nil)
	}
}

func TestAProgramOutlivesItsSource(t *testing.T) {
	source := canonical(`{"outbound":[{"op":"set","path":"payload","value":[1]}]}`)
	program, err := Compile(source, publicLimits(t))
	if err != nil {
		t.Fatal(err)
	}
	clear(source)
	expect(t, "payload", string(program.Outbound.Run(nil, reading("{}")).Signal.Payload), "[1]")
}
