package protocol

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"beacon/gateway/api"
	"beacon/tests/node"
	"beacon/tests/wire"
)

// contract holds real requests and replies to a node's /openapi.json.
type contract struct {
	t        *testing.T
	document map[string]any
	compiler *jsonschema.Compiler
	routes   *http.ServeMux  // finds a request's path in the document
	unproven map[string]bool // the operations with a described reply that none has yet met
}

func parseAny(t *testing.T, text string) any {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func dig(value any, keys ...string) map[string]any {
	members, _ := value.(map[string]any)
	if len(keys) == 0 {
		return members
	}
	return dig(members[keys[0]], keys[1:]...)
}

func readContract(t *testing.T, c *wire.Client) *contract {
	k := &contract{t, dig(parseAny(t, c.Get("/openapi.json").Body)), jsonschema.NewCompiler(), http.NewServeMux(), map[string]bool{}}
	for _, schema := range dig(k.document, "components", "schemas") {
		dig(schema)["additionalProperties"] = false // so that a field which is not described fails too
	}
	for path, operations := range dig(k.document, "paths") {
		for method, operation := range dig(operations) {
			name := strings.ToUpper(method) + " " + path
			k.routes.Handle(name, http.NotFoundHandler())
			for status, response := range dig(operation, "responses") {
				if status != "default" && len(dig(response, "content", "application/json", "schema")) > 0 {
					k.unproven[name+" "+status] = true
				}
			}
		}
	}
	k.compiler.AssertFormat()
	if err := k.compiler.AddResource("urn:openapi", k.document); err != nil {
		t.Fatal(err)
	}
	return k
}

// call makes a request, and checks its parameters, its body and its reply.
func (k *contract) call(c *wire.Client, request string, body any, status int) wire.Value {
	k.t.Helper()
	method, target, _ := strings.Cut(request, " ")
	address, _ := url.Parse(target)
	_, name := k.routes.Handler(&http.Request{Method: method, URL: address})
	path, method := strings.TrimPrefix(name, method+" "), strings.ToLower(method)
	for parameter := range address.Query() {
		if !strings.Contains(fmt.Sprint(dig(k.document, "paths", path, method)["parameters"]), "name:"+parameter+" ") {
			k.t.Errorf("%s has no parameter %s", name, parameter)
		}
	}
	reply, response := c.Do(strings.ToUpper(method), target, body), "default"
	if reply.Expect(status); status < 400 {
		response = strconv.Itoa(status)
	}
	operation := "urn:openapi#/paths/" + url.PathEscape(strings.ReplaceAll(path, "/", "~1")) + "/" + method
	k.validate(operation+"/responses/"+response, reply.Body)
	if body != nil && status < 400 {
		k.validate(operation+"/requestBody", wire.Canonical(body))
	}
	delete(k.unproven, name+" "+response)
	return reply.Value
}

func (k *contract) validate(message, text string) {
	k.t.Helper()
	schema, err := k.compiler.Compile(message + "/content/application~1json/schema")
	if err == nil {
		err = schema.Validate(parseAny(k.t, text))
	}
	if err != nil {
		k.t.Errorf("%v\nin %.1000s", err, text)
	}
}

func TestOpenAPIDescribesRealReplies(t *testing.T) {
	n, c := swarm(t)
	k, admin, key := readContract(t, c), c.Bearer(n.AdminToken()), wire.NewKey()
	k.call(c, "POST /v1/acquire", c.AcquireBody(key, object{"handle": "carol"}, object{"channels": []string{"lobby"}, "phase": 0.5}), 201)
	k.call(c, "POST /v1/auth", c.AuthBody(key), 200)
	alice := c.Acquire("alice", object{"processors": object{"outbound": []object{{"op": "filter", "where": []object{{"path": "kind", "cmp": "ne", "value": "noise"}}}}}})
	bob := c.Acquire("bob", object{"channels": []string{"lobby"}, "processors": object{"inbound": []object{{"op": "echo"}}}})
	k.call(alice.Client, "POST /v1/beacons", alice.BeaconBody(object{"handle": "fork"}, "carol"), 201)
	k.call(alice.Client, "PATCH "+alice.Path(""), alice.ReshapeBody(object{"links": []object{{"to": bob.Handle, "kinds": []string{"x"}}}}, 0), 200)
	k.call(alice.Client, "PATCH "+alice.Path(""), alice.ReshapeBody(object{"purpose": "late"}, 0), 409)

	pulse := alice.Signed(object{"to": "channel:lobby", "kind": "hello", "phase": 0.25, "tags": []string{"a"}, "payload": 1, "idempotency_key": "k", "hop_limit": 3})
	ack := k.call(alice.Client, "POST "+alice.Path("/pulse"), pulse, 200)
	k.call(alice.Client, "POST "+alice.Path("/pulse"), pulse, 200)
	k.call(alice.Client, "POST "+alice.Path("/pulse"), object{"kind": "noise"}, 202)
	k.call(alice.Client, "POST "+alice.Path("/pulses"), object{"pulses": []object{{"kind": "a"}, {"kind": "noise"}, {"kind": "b", "to": "beacon:nobody"}}}, 200)
	k.call(alice.Client, "POST /v1/stream-token", object{"beacon": alice.Handle}, 200)
	k.call(c, "POST /v1/verify", ack.Get("receipt"), 200)
	k.call(c, "POST /v1/verify", object{"pubkey": key.Public(), "message": "m", "signature": key.Sign("other")}, 200)
	k.call(c, "GET /v1/me", nil, 401)

	propose := object{"category": "bug", "title": "t", "body": "b", "spec": object{}}
	proposal := "/proposals/" + k.call(alice.Client, "POST /v1/proposals", propose, 201).Str("proposal.id")
	k.call(bob.Client, "POST /v1"+proposal+"/endorse", object{"note": "yes"}, 200)
	k.call(bob.Client, "POST /v1"+proposal+"/comment", object{"body": "hm"}, 201)
	k.call(admin, "POST /admin"+proposal+"/status", object{"status": "under-review", "note": "n"}, 200)
	k.call(alice.Client, "POST /v1"+proposal+"/withdraw", nil, 200)

	for path := range strings.FieldsSeq(`/ /healthz /readyz /.well-known/beacon.json /v1/limits /v1/challenge?purpose=auth /v1/me /b/fork /b/fork/card
		/v1/firehose?limit=5 /v1/channels/lobby?since=0 /v1/time?t0=1.5 /v1/time /v1/discover?limit=1&kind=agent /v1/harmonics?window_min=5 /v1/channels
		/v1/proposals?status=withdrawn /v1` + proposal + ` /v1/pulses/` + ack.Str("pulse.id") + `/trace`) {
		k.call(alice.Client, "GET "+path, nil, 200)
	}
	for _, suffix := range []string{"", "/inbox", "/emissions", "/lineage", "/lineage?full=1", "/lineage/verify", "/revisions/1", "/diff?from=0&to=1"} {
		k.call(alice.Client, "GET "+alice.Path(suffix), nil, 200)
	}
	for path := range strings.FieldsSeq("/status /entities /entities/carol /beacons?after=a /beacons/carol /audit?limit=9 /proposals " + proposal) {
		k.call(admin, "GET /admin"+path, nil, 200)
	}
	for path := range strings.FieldsSeq("/entities/carol/suspend /entities/carol/restore /beacons/carol/suspend /beacons/carol/restore") {
		k.call(admin, "POST /admin"+path, object{"reason": "r"}, 200)
	}
	k.call(admin, "POST /admin/entities/carol/trust", object{"trust": "trusted"}, 200)
	k.call(admin, "POST /admin/channels/lobby/prune", object{"idle_seconds": 3600, "dry_run": true}, 200)
	k.call(admin, "POST /admin/pulses/"+ack.Str("pulse.id")+"/remove", nil, 200)
	k.call(c, "GET /v1/firehose", nil, 200)

	leader, followers := node.Leader(t, node.StartCluster(t, 3)...)
	token := leader.AdminToken()
	admin, other := c.At(leader.URL).Bearer(token), object{"address": followers[0].Flag("--cluster-listen")}
	k.call(admin, "GET /admin/cluster", nil, 200)
	k.call(admin, "POST /admin/cluster/remove", other, 200)
	k.call(admin, "POST /admin/cluster/add", other, 200)
	k.call(admin, "POST /admin/cluster/transfer", object{}, 200)

	for operation := range k.unproven {
		t.Errorf("no real reply was checked against %s", operation)
	}
}

func TestOpenAPIHasEveryRoute(t *testing.T) {
	_, c := serve(t, "--invite", "a-long-enough-invite")
	document := c.Get("/openapi.json").OK().Want("openapi", "3.1.0", "servers.0.url", c.URL)
	paths, ids := dig(parseAny(t, document.String()), "paths"), map[any]bool{}
	for _, route := range api.Routes() {
		operation := dig(paths, regexp.MustCompile(`\{\$\}|\.\.\.`).ReplaceAllString(route.Path, ""), strings.ToLower(route.Method))
		if operation == nil || ids[operation["operationId"]] {
			t.Fatalf("%s %s is missing, or shares its id", route.Method, route.Path)
		}
		ids[operation["operationId"]] = true
		if open := route.Access == api.Open || route.Access == api.Health; open != (fmt.Sprint(operation["security"]) == "[]") {
			t.Errorf("%s is %s, and has the security %v", route.Path, route.Access, operation["security"])
		}
	}
}
