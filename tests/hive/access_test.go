package hive

import (
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/btcsuite/btcd/btcec/v2"
	"github.com/btcsuite/btcd/btcec/v2/schnorr"
	"github.com/gorilla/websocket"

	"beacon/runtime/nostr"
	"beacon/tests/node"
	"beacon/tests/wire"
)

func (r relay) pulses(channel string) []wire.Value {
	return wire.Connect(r.t, r.URL).Get("/v1/channels/" + channel + "?since=0").OK().List("pulses")
}

func TestAnOpenCommunityServesThisMachineAndSendsPulses(t *testing.T) {
	t.Parallel()
	r := serve(t)
	for _, header := range [][]string{{"Host", "rebound.example"}, {"Origin", "https://page.example"}, {"X-Forwarded-For", "192.0.2.1"}} {
		status, _ := r.http("GET", "/hive/members", "", header...)
		wire.Equal(t, header[0], status, http.StatusForbidden)
	}
	m := r.newcomer()
	if _, _, err := websocket.DefaultDialer.Dial(m.url, http.Header{"Origin": {"https://page.example"}}); err == nil {
		t.Error("another site's page got a socket")
	}
	id := m.say("need", object{"intent": "tea", "for": m.Public}).accepted()
	m.publish(m.event(9, "hello", lounge)).accepted()
	r.pulses("hive.hive-logs")[0].Want("kind", "hive-need", "payload.id", id, "payload.pubkey", m.Public, "payload.content.intent", "tea")
	r.pulses("hive.hive-lounge")[0].Want("kind", "hive-message", "payload.content", "hello")
}

func TestProofs(t *testing.T) {
	t.Parallel()
	r, key, now := serve(t), nostr.NewKey(), time.Now()
	m := r.dial(key)
	for cause, answer := range map[string]*nostr.Event{
		"challenge":         key.Answer(now, m.url, r.dial(key).challenge),
		"created_at":        key.Answer(now.Add(-11*time.Minute), m.url, m.challenge),
		"--hive-public-url": key.Answer(now, "wss://other.example", m.challenge),
	} {
		m.send("AUTH", answer)
		verdict{m.next(), t}.refused("invalid", cause)
	}
	m.wantClosed("auth-required", "", object{})

	const body = `[{"limit":1}]`
	for cause, header := range map[string]string{
		"Authorization": "",
		"method":        key.Authorization(now, "GET", r.url()+"/query", []byte(body)),
		"u tag":         key.Authorization(now, "POST", r.url()+"/events", []byte(body)),
		"other.example": key.Authorization(now, "POST", "http://other.example/query", []byte(body)),
		"payload":       key.Authorization(now, "POST", r.url()+"/query", []byte("[]")),
		"created_at":    key.Authorization(now.Add(-2*time.Minute), "POST", r.url()+"/query", []byte(body)),
	} {
		status, reply := r.http("POST", "/query", body, "Authorization", header)
		wire.Equal(t, cause, status, http.StatusUnauthorized)
		wantReason(t, reply.Str("error"), "auth-required", cause)
	}
	_, found := r.as(key, "POST", "/query/", body)
	wire.Equal(t, "events", len(found.List("")), 1)
	status, _ := r.as(key, "POST", "/query", `{}`)
	wire.Equal(t, "a filter outside an array", status, http.StatusBadRequest)
}

func TestAClosedCommunity(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{{"--trusted-proxy", "192.0.2.1"}, {"--public-url", "https://relay.example"}, {"--hive-public-url", "wss://hive.example", "--hive-pulses"}} {
		r, key := serve(t, flags...), nostr.NewKey()
		m := r.connect(key)
		m.publish(m.event(9, "", lounge)).refused("restricted", "add-member")
		m.wantClosed("restricted", "add-member", object{})
		wantStatuses := func(want int) {
			for _, request := range [][]string{{"GET", "/hive/members", ""}, {"GET", "/hive/bus?after=0", ""}, {"POST", "/query", "[{}]"}, {"POST", "/events", string(m.event(1, "").AppendJSON(nil))}} {
				status, _ := r.as(key, request[0], request[1], request[2])
				wire.Equal(t, request[1], status, want)
			}
		}
		wantStatuses(http.StatusForbidden)

		wire.Equal(t, "add-member", r.admin("hive", "add-member", strings.ToUpper(key.Public), "--name", "Ann").Code, 0)
		wire.Parse(t, r.admin("--json", "hive", "list-members").Stdout).Want("open", false, "members.0.pubkey", key.Public, "members.0.name", "Ann")
		m.publish(m.event(9, "secret", lounge)).accepted()
		wantStatuses(http.StatusOK)
		status, _ := r.http("GET", "/hive/members", "")
		wire.Equal(t, "a fold without a proof", status, http.StatusUnauthorized)
		wire.Equal(t, "pulses", len(r.pulses("hive.hive-lounge")), len(flags)-2)
		// Another relay that passes on a member's proof sends its own name as the Host.
		for host, want := range map[string]bool{"other.example": false, "hive.example": len(flags) == 3} {
			status, _ = r.http("GET", "/hive/gaps", "", "Host", host, "Authorization", key.Authorization(time.Now(), "GET", "https://"+host+"/hive/gaps", nil))
			wire.Equal(t, host, status == http.StatusOK, want)
		}

		m.subscribe("live", object{"limit": 0})
		wire.Equal(t, "remove-member", r.admin("hive", "remove-member", key.Public).Code, 0)
		m.next().Want("0", "CLOSED", "1", "live")
		m.publish(m.event(1, "")).refused("restricted", "add-member")
		wantStatuses(http.StatusForbidden)
	}
}

func TestAProofIsGoodOnceOnAnyNode(t *testing.T) {
	t.Parallel()
	leader, others := node.Leader(t, node.StartCluster(t, 3, "--hive", "127.0.0.1:0", "--hive-public-url", "wss://hive.example")...)
	first, second, key := relay{others[0], t}, relay{others[1], t}, nostr.NewKey()
	prove := func() string { return key.Authorization(time.Now(), "GET", "https://hive.example/hive/gaps", nil) }
	want := func(r relay, proof string, status int, mentioning string) {
		t.Helper()
		if got, body := r.http("GET", "/hive/gaps", "", "Authorization", proof); got != status || !strings.Contains(body.String(), mentioning) {
			t.Errorf("want %d and %q, got %d %s", status, mentioning, got, body)
		}
	}
	want(first, prove(), http.StatusForbidden, "add-member")
	wire.Equal(t, "add-member", first.admin("hive", "add-member", key.Public).Code, 0)
	proof := prove()
	want(first, proof, http.StatusOK, "items")
	want(first, proof, http.StatusUnauthorized, "has been used")
	want(second, proof, http.StatusUnauthorized, "has been used")

	// As nostr-tools signs identical requests in one second.
	e := key.Sign(time.Now().Unix(), nostr.KindHTTPAuth, nostr.Tags{{"u", "https://hive.example/hive/gaps"}, {"method", "GET"}}, "")
	private, _ := btcec.PrivKeyFromBytes(nostr.Bytes(key.Secret()))
	for i := range byte(2) {
		sig, err := schnorr.Sign(private, nostr.Bytes(e.ID), schnorr.CustomNonce([32]byte{i}))
		must(t, err)
		e.Sig = hex.EncodeToString(sig.Serialize())
		want(first, "Nostr "+base64.StdEncoding.EncodeToString(e.AppendJSON(nil)), http.StatusOK, "items")
	}

	proof = prove()
	want(relay{leader, t}, proof, http.StatusOK, "items")
	leader.Kill()
	node.Leader(t, others...)
	node.AwaitReady(t, others...)
	want(second, proof, http.StatusUnauthorized, "has been used")
	want(second, prove(), http.StatusOK, "items")
}

func TestEveryNodeOfAClusterServesOneCommunity(t *testing.T) {
	t.Parallel()
	leader, others := node.Leader(t, node.StartCluster(t, 3, "--hive", "127.0.0.1:0")...)
	first, second := relay{others[0], t}, relay{others[1], t}
	writer, reader := first.newcomer(), second.newcomer()
	reader.subscribe("live", object{"authors": []string{writer.Public}})
	protocol := object{"name": "tea", "match": "tea", "body": "Brew it."}
	id := writer.say("protocol", protocol).accepted()
	reader.next().Want("2.id", id)
	id = writer.publish(writer.event(20001, "")).accepted()
	reader.next().Want("2.id", id)
	writer.say("session", object{"session_id": "s", "prompt": "p", "deadline": soon(), "quorum": 1, "resolver": writer.Public, "pool": "1.50"}).accepted()
	second.fold("sessions/s").Want("pool", 1.5)

	leader.Kill()
	node.Leader(t, others...)
	node.AwaitReady(t, others...)
	second.newcomer().say("protocol", protocol).refused("restricted", writer.Public)
}
