package hits

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestRangesAgreeWithAPlainSearch(t *testing.T) {
	address := rapid.Custom(func(t *rapid.T) netip.Addr {
		last := rapid.Byte().Draw(t, "last")
		return rapid.SampledFrom([]netip.Addr{netip.AddrFrom4([4]byte{3: last}), netip.AddrFrom16([16]byte{15: last})}).Draw(t, "family")
	})
	network := rapid.Custom(func(t *rapid.T) netip.Prefix {
		a := address.Draw(t, "start")
		return netip.PrefixFrom(a, a.BitLen()-rapid.IntRange(0, 8).Draw(t, "free"))
	})
	rapid.Check(t, func(t *rapid.T) {
		networks := rapid.SliceOf(network).Draw(t, "networks")
		set := NewRanges(networks)
		for _, a := range append(rapid.SliceOfN(address, 20, 20).Draw(t, "addresses"), netip.Addr{}) {
			if set.Contains(a) != slices.ContainsFunc(networks, func(p netip.Prefix) bool { return p.Contains(a) }) {
				t.Fatalf("%v is wrong about %v", set, a)
			}
		}
	})
}

func TestEachFormOfListIsRead(t *testing.T) {
	for _, text := range []string{
		`{"creationTime":"x","prefixes":[{"ipv4Prefix":"192.0.2.0/24"},{"ipv6Prefix":"2001:db8::/32"}]}`,
		`{"asn":1,"prefixes":{"ipv4":["192.0.2.0/24"],"ipv6":["2001:db8::/32"]}}`,
		`{"prefixes":[{"ip_prefix":"192.0.2.0/24"}],"ipv6_prefixes":[{"ipv6_prefix":"2001:db8::/32"}]}`,
		"\uFEFF# ours\r\n\r\n ::ffff:192.0.2.0/120 # mapped\r\n2001:DB8::/32",
	} {
		if got, err := ParseRanges([]byte(text)); fmt.Sprint(got) != "[192.0.2.0/24 2001:db8::/32]" {
			t.Errorf("%s gives %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "{}", `{"prefixes":[]}`, `{"prefixes":7}`, "192.0.2.0/24\nnonsense"} {
		if _, err := ParseRanges([]byte(text)); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}

func TestWhichAddressesArePublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "1.1.1.1 100.128.0.0 172.32.0.0 223.255.255.255 ::ffff:1.1.1.1 2606:4700::1",
		false: `0.0.0.0 10.1.1.1 100.64.0.1 127.0.0.1 169.254.1.1 172.31.0.1 192.168.0.1 192.0.0.1 198.19.0.1 224.0.0.1 255.255.255.255
			:: ::1 ::ffff:127.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1 2001:db8::1 fd00::1 fe80::1 ff02::1 2606:4700::1%eth0`,
	} {
		for text := range strings.FieldsSeq(addresses) {
			if IsPublic(netip.MustParseAddr(text)) != want {
				t.Errorf("IsPublic(%s) is not %t", text, want)
			}
		}
	}
}
