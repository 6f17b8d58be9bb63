package boardstore

import (
	"flag"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"beacon/runtime/board"
)

// fill sets every number, flag and text in a struct, so that a field that the packing forgets is noticed.
func fill(t *rapid.T, record reflect.Value) {
	text := rapid.OneOf(rapid.SampledFrom([]string{"", "a", "a b", board.Hash(nil), board.Hash(nil)[:32]}), rapid.String(), rapid.StringMatching("[0-9a-fA]{32}"))
	for description, field := range record.Fields() {
		switch field.Kind() {
		case reflect.Struct:
			fill(t, field)
		case reflect.String:
			field.SetString(text.Draw(t, description.Name))
		case reflect.Bool:
			field.SetBool(rapid.Bool().Draw(t, description.Name))
		case reflect.Int, reflect.Int64:
			field.SetInt(rapid.Int64().Draw(t, description.Name))
		case reflect.Uint64:
			field.SetUint(rapid.Uint64().Draw(t, description.Name))
		}
	}
}

func comesBack[T any](t *rapid.T, record *T) {
	value := Slot[T]{}.Save(record).Value
	var again T
	if err := decode(value, &again); err != nil || !reflect.DeepEqual(&again, record) {
		t.Fatalf("%+v came back as %+v, %v", record, again, err)
	}
	if decode(value[:rapid.IntRange(0, len(value)-1).Draw(t, "cut")], new(T)) == nil {
		t.Fatal("a value that was cut short was read")
	}
}

func TestPackedRecordsComeBackWhole(t *testing.T) {
	if err := flag.Set("rapid.seed", "8"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		var account board.Account
		var totals board.Totals
		var p board.Post
		fill(t, reflect.ValueOf(&totals).Elem())
		fill(t, reflect.ValueOf(&account).Elem())
		fill(t, reflect.ValueOf(&p).Elem())
		p.Type, p.Visibility, p.ArchiveEligible = "", "", false // Shown works these out
		if rapid.Bool().Draw(t, "usual") {
			p.SignedPayload, p.Blobs = "{"+p.Text+p.SignedPayload, []string{board.Hash(nil)[:32], board.Hash(nil)[32:]}
		}
		comesBack(t, &account)
		comesBack(t, &totals)
		comesBack(t, &p)
	})
}
