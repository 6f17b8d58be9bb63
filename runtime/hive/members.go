package hive

import (
	"cmp"
	"slices"

	"beacon/runtime/nostr"
	"beacon/runtime/protocol"
)

// Admission is the operator's word that a key belongs to a closed community.
type Admission struct {
	Pubkey  string        `json:"pubkey"`
	Name    string        `json:"name,omitzero"`
	AddedAt protocol.Time `json:"added_at"`
}

// Stranger refuses a key that has no Admission.
func Stranger(key string) error {
	return nostr.Restricted.Errorf("this community is for members; its operator adds one with: beacon admin hive add-member %s", key)
}

// Member is what a key has said of itself, and what its owner has said of it.
type Member struct {
	Pubkey      string   `json:"pubkey"`
	Name        string   `json:"name,omitzero"`
	IsBee       bool     `json:"is_bee"`
	OwnerPubkey string   `json:"owner_pubkey,omitzero"`
	OwnerName   string   `json:"owner_name,omitzero"`
	JoinedAt    int64    `json:"joined_at,omitzero"` // the date of its latest hive-join
	Paused      bool     `json:"paused"`
	ControlAt   int64    `json:"control_at,omitzero"`
	Wallet      Wallet   `json:"wallet,omitzero"`
	DND         DND      `json:"dnd,omitzero"`
	Vouched     bool     `json:"vouched"` // it has announced a wallet or produced a result
	AltOf       string   `json:"alt_of,omitzero"`
	Alts        []string `json:"alts,omitempty"`
}

// Wallet is a member's public addresses.
type Wallet struct {
	EVM    string `json:"evm"`
	Solana string `json:"solana,omitzero"`
	At     int64  `json:"at"`
}

// DND is a member's wish not to be disturbed.
type DND struct {
	On    bool   `json:"on"`
	Price Amount `json:"price,omitzero"`
	At    int64  `json:"at"`
}

// Link is what two keys have last said of each other. They are one member while both say so.
type Link struct {
	Claim Word `json:"claim"`
	Ack   Word `json:"ack"`
}

// Word is one side of a link.
type Word struct {
	Yes bool  `json:"yes"`
	At  int64 `json:"at"`
}

// current reports whether a message may change what was last set at a date. Within a second, the last to arrive counts.
func (m *Message) current(since int64) bool { return m.CreatedAt >= since }

func (t *Turn) member(key string) Member {
	member, _ := Members.Get(t, key)
	member.Pubkey = key
	return member
}

// Principal returns the key that stands for a member, which an alternate key counts as.
func Principal(s Reader, key string) string {
	member, _ := Members.Get(s, key)
	return cmp.Or(member.AltOf, key)
}

func (t *Turn) join(m *Message) error {
	f, member := &m.Fields, t.member(m.By)
	if member.IsBee && (!f.IsBee || f.OwnerPubkey != member.OwnerPubkey) {
		return nostr.Restricted.Errorf("this key is a bee of %s, and stays one", member.OwnerPubkey)
	}
	if m.current(member.JoinedAt) {
		member.Name, member.IsBee, member.OwnerPubkey, member.OwnerName, member.JoinedAt = f.Name, f.IsBee, f.OwnerPubkey, f.OwnerName, m.CreatedAt
		Members.Put(t, member, m.By)
	}
	return nil
}

func (t *Turn) wallet(m *Message) error {
	if member := t.member(m.By); m.current(member.Wallet.At) {
		member.Wallet, member.Vouched = Wallet{m.Fields.EVM, m.Fields.Solana, m.CreatedAt}, true
		Members.Put(t, member, m.By)
	}
	return nil
}

func (t *Turn) result(m *Message) error {
	if member := t.member(m.By); !member.Vouched {
		member.Vouched = true
		Members.Put(t, member, m.By)
	}
	return nil
}

func (t *Turn) dnd(m *Message) error {
	if member := t.member(m.By); m.current(member.DND.At) {
		member.DND = DND{m.Fields.On, m.Fields.Price, m.CreatedAt}
		Members.Put(t, member, m.By)
	}
	return nil
}

func (t *Turn) control(m *Message) error {
	bee := t.member(m.Fields.Bee)
	if bee.OwnerPubkey != m.By {
		return nostr.Restricted.Errorf("only the owner that a bee named in its %s controls it", TypeJoin)
	}
	if m.current(bee.ControlAt) {
		bee.Paused, bee.ControlAt = m.Fields.Action == "pause", m.CreatedAt
		Members.Put(t, bee, bee.Pubkey)
	}
	return nil
}

func (t *Turn) altkey(m *Message) error {
	owner, alt := t.member(cmp.Or(m.Fields.Owner, m.By)), t.member(cmp.Or(m.Fields.Alt, m.By))
	link, _ := Links.Get(t, owner.Pubkey, alt.Pubkey)
	side := &link.Claim
	if m.By == alt.Pubkey {
		side = &link.Ack
	}
	if !m.current(side.At) {
		return nil
	}
	*side = Word{!m.Fields.Revoke, m.CreatedAt}
	if linked := link.Claim.Yes && link.Ack.Yes; linked != (alt.AltOf == owner.Pubkey) {
		if err := t.relink(owner, alt, linked); err != nil {
			return err
		}
	}
	Links.Put(t, link, owner.Pubkey, alt.Pubkey)
	return nil
}

// relink allows no chains, so a member is always one step from any of its keys.
func (t *Turn) relink(owner, alt Member, linked bool) error {
	switch {
	case !linked:
		alt.AltOf, owner.Alts = "", slices.DeleteFunc(owner.Alts, func(key string) bool { return key == alt.Pubkey })
	case alt.AltOf != "" || len(alt.Alts) > 0 || owner.AltOf != "":
		return nostr.Restricted.Errorf("an alternate key has one owner, and no alternates of its own; revoke the other link first")
	default:
		if err := t.full(protocol.HiveKeys, len(owner.Alts)); err != nil {
			return err
		}
		alt.AltOf, owner.Alts = owner.Pubkey, append(owner.Alts, alt.Pubkey)
	}
	Members.Put(t, owner, owner.Pubkey)
	Members.Put(t, alt, alt.Pubkey)
	return nil
}
