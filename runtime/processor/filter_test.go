package processor

import (
	"fmt"
	"strings"
	"testing"
)

func TestComparisons(t *testing.T) {
	in := reading(`{"n":5,"s":"5","big":9007199254740993,"huge":1e21,"nil":null,"text":"one\ntwo",
		"list":[1,"a",{"k":2},1e21],"object":{"0":"zero","b":1}}`)
	in.Signal.Tags = []string{"urgent"}
	for _, c := range []struct{ path, value, hold string }{
		{"payload.n", "5.0", "eq gte lte in exists"},
		{"payload.n", "10", "ne lt lte nin exists"},
		{"payload.n", "-5.5", "ne gt gte nin exists"},
		{"payload.n", `"5"`, "ne nin exists"},
		{"payload.s", "5", "ne nin exists"},
		{"payload.s", `"10"`, "ne gt gte nin exists"},
		{"payload.big", "9007199254740992", "ne gt gte nin exists"},
		{"payload.huge", "1000000000000000000000", "eq gte lte in exists"},
		{"payload.huge", "1000000000000000000001", "ne lt lte nin exists"},
		{"payload.nil", "null", "eq in exists"},
		{"payload.none", "null", "ne nin missing"},
		{"payload.none", "0", "ne nin missing"},
		{"payload.n.deeper", "5", "ne nin missing"},
		{"payload.text", `"e\nt"`, "ne gt gte nin exists contains"},
		{"payload.text", `"ntwo"`, "ne gt gte nin exists"},
		{"payload.list", `{"k":2}`, "ne nin exists contains"},
		{"payload.list", "1000000000000000000000", "ne nin exists contains"},
		{"payload.list", "2", "ne nin exists"},
		{"payload.list.2.k", "2", "eq gte lte in exists"},
		{"payload.list.4", "1", "ne nin missing"},
		{"payload.list.00", "1", "ne nin missing"},
		{"payload.object", `{"b":1,"0":"zero"}`, "eq in exists"},
		{"payload.object", `"b"`, "ne nin exists"},
		{"payload.object.0", `"zero"`, "eq gte lte in exists contains"},
		{"kind", `"read"`, "ne gt gte nin exists contains"},
		{"phase", "0", "ne nin missing"},
		{"tags", `"urgent"`, "ne nin exists contains"},
		{"tags", `"urge"`, "ne nin exists"},
	} {
		var hold []string
		for _, cmp := range strings.Fields("eq ne gt gte lt lte in nin exists missing contains") {
			value := c.value
			switch cmp {
			case "in", "nin":
				value = "[true," + value + ",false]"
			case "exists", "missing":
				value = "null"
			case "gt", "gte", "lt", "lte":
				if !isNumber([]byte(value)) && !isString([]byte(value)) {
					continue
				}
			}
			if !once(t, fmt.Sprintf(`[{"op":"filter","where":[{"path":%q,"cmp":%q,"value":%s}]}]`, c.path, cmp, value), in).Dropped {
				hold = append(hold, cmp)
			}
		}
		expect(t, c.path+" against "+c.value, strings.Join(hold, " "), c.hold)
	}
}

func TestModeDefaultsToAll(t *testing.T) {
	const where = `"where":[{"path":"payload.a","cmp":"exists"},{"path":"payload.b","cmp":"exists"}]`
	for mode, needed := range map[string]int{"null": 2, `"all"`: 2, `"any"`: 1} {
		for holding, payload := range []string{`{}`, `{"b":1}`, `{"a":1,"b":1}`} {
			out := once(t, `[{"op":"filter","mode":`+mode+`,`+where+`}]`, reading(payload))
			expect(t, mode+" drops "+payload, out.Dropped, holding < needed)
		}
	}
}
