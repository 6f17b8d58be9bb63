package hive

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"beacon/runtime/canon"
	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

// form is a test of a canonical value, and how to say what it wants.
type form struct {
	wanted string
	fits   func(value []byte) bool
}

func textual(wanted string, fits func(string) bool) form {
	return form{wanted, func(value []byte) bool {
		s, is := canon.Text(value)
		return is && fits(s)
	}}
}

func oneOf(words ...string) form {
	return textual(strings.Join(words, " or "), func(s string) bool { return slices.Contains(words, s) })
}

func upTo(characters int) form {
	return textual(fmt.Sprintf("a string of up to %d characters", characters), func(s string) bool { return utf8.RuneCountInString(s) <= characters })
}

func between(wanted string, most float64, whole bool) form {
	return form{wanted, func(value []byte) bool {
		n, is := canon.Number(value)
		return is && n >= 0 && n <= most && (!whole || n == float64(int64(n)))
	}}
}

func either(a, b form) form {
	return form{a.wanted + " or " + b.wanted, func(value []byte) bool { return a.fits(value) || b.fits(value) }}
}

func listOf(element form) form {
	return form{"an array, each element " + element.wanted, func(value []byte) bool {
		return canon.IsArray(value) && !slices.ContainsFunc(slices.Collect(canon.Elements(value)), func(e []byte) bool { return !element.fits(e) })
	}}
}

// isAmount refuses a string such as "100e99", which would not pass when a settlement repeats it as a number.
func isAmount(value []byte) bool {
	digits := bytes.Trim(value, `"`)
	return amountForm.Match(digits) && amountForm.MatchString(string(AmountOf(Amount(digits).Float())))
}

// IsLabel reports whether text can name something, and so be part of a stored key.
func IsLabel(text string) bool {
	return text != "" && len(text) <= 256 && utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

func isSlug(text string) bool { return protocol.IsSlug(text, 64) }

var (
	text    = textual("a string", func(string) bool { return true })
	words   = textual("a string that is not blank", func(s string) bool { return strings.TrimSpace(s) != "" })
	label   = textual("a line of 1 to 256 bytes", IsLabel)
	rowID   = textual(label.wanted+", other than /", func(s string) bool { return IsLabel(s) && s != "/" }) // which no route could name
	short   = upTo(256)
	slug    = textual("1 to 64 of a-z, 0-9, _ and -", isSlug)
	pubkey  = textual("a public key of 64 lower-case hex digits", nostr.IsKey)
	seconds = between("a time in Unix seconds", 1<<53, false)
	count   = between("a whole number from 0 to 1000000", 1e6, true)
	truth   = form{"true or false", func(value []byte) bool { return value[0] == 't' || value[0] == 'f' }}
	list    = form{"an array", canon.IsArray}
	amount  = form{"a number, 0 or more", isAmount}
	payout  = form{`{"to": a public key, "jelly": a number, 0 or more}`, func(value []byte) bool {
		return pubkey.fits(canon.Member(value, "to")) && amount.fits(canon.Member(value, "jelly"))
	}}
	object = form{"an object", canon.IsObject}
	when   = either(seconds, short)
	mode   = oneOf("split", "winner")
)

// shapes gives the fields of each known type. A name that ends in ? may be absent or null, and so may one that ends
// in ~, which is checked but not put into the Payload.
var shapes = map[string]map[string]form{
	TypeIntent:   {"intent": words, "for": pubkey, "origin?": oneOf("ask", "sync", "lounge", "intents"), "source_event~": text, "bee~": either(text, truth)},
	TypeResult:   {"intent_event?": text, "intent?": text, "result": words, "for": pubkey, "sources~": list, "engine?": text, "protocols_used?": listOf(text)},
	TypeNeed:     {"intent": words, "for": pubkey},
	TypeFeedback: {"result": label, "result_by": pubkey, "dir": oneOf("up", "down"), "note?": text, "at~": when},
	TypeSession: {
		"session_id": rowID, "kind?": short, "prompt": words, "deadline": seconds, "quorum": count, "resolver": pubkey,
		"pool?": amount, "payout_mode?": mode,
	},
	TypeOffer: {"session_id": rowID, "offer": words},
	TypeSettle: {
		"session_id": rowID, "kind~": short, "result?": text, "status": oneOf("ok", "under-quorum"), "offers~": either(count, list),
		"quorum~": count, "pool~": amount, "payout_mode~": mode, "payout?": listOf(payout),
	},
	TypeTip:      {"from?": label, "to": label, "amount": amount, "token~": oneOf("JELLY"), "tx?": short},
	TypeSpend:    {"reason?": text, "to": label, "amount": amount, "tx?": short, "idempotency_key?": short},
	TypeTransfer: {"object": either(text, object), "name?": text, "from?": label, "to": label, "at~": when},
	TypeEpoch:    {"epoch": either(amount, label), "phase": oneOf("computed", "txs"), "mints~": list, "penalties~": list, "txs~": list},
	TypeJoin:     {"name": label, "owner_pubkey?": pubkey, "owner_name?": short, "is_bee?": truth},
	TypeWallet:   {"pubkey?": pubkey, "evm": label, "solana?": short},
	TypeReport:   {"subject": pubkey, "reason?": text, "at~": when},
	TypeMute:     {"subject": pubkey, "until": seconds},
	TypeControl:  {"action": oneOf("pause", "resume"), "bee": pubkey},
	TypeAltkey:   {"alt?": pubkey, "owner?": pubkey, "revoke?": truth},
	TypeDND:      {"on": truth, "price?": amount},
	TypeProposal: {"proposal_id": rowID, "text": words, "snapshot_block?": amount, "deadline?": seconds},
	TypeVote:     {"proposal_id": rowID, "choice": label},
	TypeProtocol: {"name": slug, "match?": upTo(1000), "body?": upTo(6000), "tombstone?": truth},
}
