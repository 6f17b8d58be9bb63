package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"beacon/runtime/canon"
	"beacon/runtime/lineage"
	"beacon/runtime/protocol"
	"beacon/runtime/signing"
)

type verifyCommand struct {
	File string `arg:"" help:"A saved lineage, card, certificate or receipt, or a reply that holds one; - for standard input."`

	ServerKey string `required:"" aliases:"key" placeholder:"KEY|FILE" help:"The server's public key in base64url, or a saved /.well-known/beacon.json."`
	Domain    string `placeholder:"NAME" help:"The domain that it must be from. Default: the one in the key's file, else its own."`
	jsonFlag
}

func (*verifyCommand) Help() string {
	return "It makes no request. The exit code is 0 only if the file is valid. Example:\n\n\tbeacon verify alice.json --server-key beacon.json"
}

// saved is any file that can be verified.
type saved struct {
	lineage.Page
	protocol.Attestation
	Receipt     *protocol.Attestation `json:"receipt"`
	Certificate *protocol.Attestation `json:"certificate"`
	// What a reply says beside its receipt, which the receipt must bear out.
	Pulse   *protocol.Pulse        `json:"pulse"`
	Results []protocol.BatchResult `json:"results"`
}

var errInvalid = errors.New("not valid")

func (c *verifyCommand) Run(ctx context.Context) error {
	key, domain, err := c.serverKey(ctx)
	if err != nil {
		return err
	}
	var file saved
	if err := readJSON(ctx, c.File, &file); err != nil {
		return err
	}
	switch attestation := cmp.Or(file.Receipt, file.Certificate, &file.Attestation); {
	case file.Revisions != nil:
		return c.lineage(&file.Page, key, domain)
	case attestation.Payload != nil:
		return c.attestation(&file, attestation, key, domain)
	}
	return fmt.Errorf("%s holds no lineage, card, certificate or receipt", c.File)
}

// maxSaved leaves room for a long lineage with its snapshots.
const maxSaved = 4 << 30

func readJSON(ctx context.Context, path string, into any) error {
	text, err := readInput(ctx, path, maxSaved)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(protocol.TrimBOM(text), into); err != nil {
		return fmt.Errorf("%s is not the UTF-8 JSON that a node gives, or a command with --json: %w", path, err)
	}
	return nil
}

func (c *verifyCommand) serverKey(ctx context.Context) (signing.PublicKey, signing.Domain, error) {
	domain := signing.Domain(protocol.Fold(c.Domain))
	if key, err := signing.ParsePublicKey("", c.ServerKey); err == nil {
		return key, domain, nil
	}
	var discovery protocol.Discovery
	if err := readJSON(ctx, c.ServerKey, &discovery); err != nil {
		return signing.PublicKey{}, "", fmt.Errorf("--server-key is neither a public key nor a saved discovery document: %w", err)
	}
	if discovery.ServerKey.PublicKey == "" {
		return signing.PublicKey{}, "", fmt.Errorf("%s has no server_key; --server-key takes a saved /.well-known/beacon.json", c.ServerKey)
	}
	key, err := signing.ParsePublicKey("server_key.public_key in "+c.ServerKey, discovery.ServerKey.PublicKey)
	return key, cmp.Or(domain, signing.Domain(discovery.Domain)), err
}

func (c *verifyCommand) lineage(page *lineage.Page, key signing.PublicKey, domain signing.Domain) error {
	verifier := lineage.Verifier{Domain: cmp.Or(domain, page.Domain), ServerKey: key}
	verdict := verifier.Page(page)
	switch {
	case c.JSON:
		if err := sayJSON(verdict); err != nil {
			return err
		}
	case verdict.Valid:
		say("Valid: %s of %s, up to the hash %s", plural(verdict.Revisions, "revision", "revisions"), page.BeaconID, verdict.HeadHash)
	default:
		for _, p := range verdict.Problems {
			say("revision %d: %s: %s", p.Rev, p.Check, p.Message)
		}
	}
	if !verdict.Valid {
		return errInvalid
	}
	return nil
}

func (c *verifyCommand) attestation(file *saved, a *protocol.Attestation, key signing.PublicKey, domain signing.Domain) error {
	kind, err := key.VerifyAttestation(a, protocol.At(time.Now()))
	payload, _ := canon.Of(a.Payload)
	if issuer, _ := canon.Text(canon.Member(payload, "domain")); err == nil && domain != "" && issuer != string(domain) {
		err = fmt.Errorf("it is from the domain %s, not %s", issuer, domain)
	}
	if err == nil && file.Receipt != nil {
		err = file.matchReceipt(payload)
	}
	if c.JSON {
		return cmp.Or(sayJSON(protocol.ValidityOf(kind, err)), err)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errInvalid, err)
	}
	say("Valid %s: %s", kind, payload)
	if file.Pulse != nil {
		say("Of the pulse beside it, that vouches for id, seq, ts, from and payload, and for no other field.")
	}
	return nil
}

// matchReceipt refuses a reply whose pulses are not those that its receipt is for.
func (f *saved) matchReceipt(receipt []byte) error {
	stated := map[string]any{}
	if p := f.Pulse; p != nil {
		hash, _ := canon.HashOf(p.Payload)
		stated = map[string]any{"pulse_id": p.ID, "seq": p.Seq, "beacon_id": p.From, "ts": p.TS, "payload_hash": hash}
	}
	if f.Results != nil {
		var pairs [][2]string
		for _, result := range f.Results {
			if result.ID != "" {
				pairs = append(pairs, [2]string{result.ID, result.PayloadHash})
			}
		}
		stated["pulses_hash"], _ = canon.HashOf(pairs)
	}
	for name, value := range stated {
		if want, _ := canon.Of(value); string(want) != string(canon.Member(receipt, name)) {
			return fmt.Errorf("the receipt is genuine, but its %s is not that of the pulse beside it", name)
		}
	}
	return nil
}
