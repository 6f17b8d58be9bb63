package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"beacon/runtime/protocol"
)

// A frozen node keeps its connections open, and its heartbeat is rare. So while a call or stream waits, a client that
// has somewhere else to go asks the node for a sign of life.
const (
	probeEvery    = time.Second
	probePatience = 2 * time.Second
)

// address is one way to the cluster.
type address struct {
	*url.URL
	// vetted says that it showed the cluster's server key, and has not failed since: what comes back may be another node.
	vetted   atomic.Bool
	reported atomic.Bool // Refused has heard of it
}

func parseAddresses(list string) (addresses []*address, err error) {
	for text := range strings.SplitSeq(list, ",") {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		if !strings.Contains(text, "://") {
			text = "http://" + text
		}
		base, err := url.Parse(strings.TrimRight(text, "/"))
		if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
			return nil, fmt.Errorf("%q is not an http or https URL", text)
		}
		addresses = append(addresses, &address{URL: base})
	}
	if addresses == nil {
		return nil, fmt.Errorf("%q is not an http or https URL", list)
	}
	return addresses, nil
}

// URL is the address in use.
func (c *Client) URL() *url.URL { return c.inUse().URL }

// URLs is every address, in the order given.
func (c *Client) URLs() (urls []*url.URL) {
	for _, a := range c.addresses {
		urls = append(urls, a.URL)
	}
	return urls
}

func (c *Client) several() bool { return len(c.addresses) > 1 }

func (c *Client) inUse() *address { return c.addresses[c.current.Load()] }

// awayError is a failure of one node, or of the way to it, that another node might not have.
type awayError struct {
	error
	unsent bool // the request reached no node
}

func (e awayError) Unwrap() error { return e.error }

func unreachable(a *address, cause error) error {
	failure, ok := errors.AsType[*net.OpError](cause)
	return awayError{fmt.Errorf("cannot reach a node at %s: %w", a, cause), ok && failure.Op == "dial"}
}

// IsAway reports whether an error is a node's absence, and not its verdict. The call may have taken effect.
func IsAway(err error) bool {
	_, away := errors.AsType[awayError](err)
	return away || protocol.CodeOf(err) == protocol.Unavailable
}

func unsent(err error) bool {
	away, _ := errors.AsType[awayError](err)
	return away.unsent
}

// blame moves on from an address if err is its failure, and returns err. Calls that fail together move on once.
func (c *Client) blame(ctx context.Context, a *address, err error) error {
	if ctx.Err() == nil && IsAway(err) {
		a.vetted.Store(false)
		if i := c.current.Load(); c.addresses[i] == a {
			c.current.CompareAndSwap(i, (i+1)%int64(len(c.addresses)))
		}
	}
	return err
}

// pick returns an address that may be given the API key. It tries each at most once.
func (c *Client) pick(ctx context.Context) (*address, error) {
	var causes []string
	for range c.addresses {
		a := c.inUse()
		if !c.several() || a.vetted.Load() {
			return a, nil
		}
		err := c.share(ctx, "vet "+a.String(), func(ctx context.Context) error { return c.vet(ctx, a) })
		if err == nil || ctx.Err() != nil {
			return a, err
		}
		causes = append(causes, c.blame(ctx, a, awayError{error: err}).Error())
	}
	return nil, awayError{errors.New(strings.Join(causes, "; ")), true}
}

// share runs one check for all the calls that want it at once. It outlives a caller that gives up.
func (c *Client) share(ctx context.Context, name string, check func(context.Context) error) error {
	select {
	case result := <-c.checks.DoChan(name, func() (any, error) { return nil, check(context.WithoutCancel(ctx)) }):
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// vet asks an address who it is, as a stranger.
func (c *Client) vet(ctx context.Context, a *address) error {
	response, err := c.request(ctx, a, http.MethodGet, discoveryPath, nil, "")
	if err != nil {
		return err
	}
	d := new(protocol.Discovery)
	if err := c.decode(response, d); err != nil {
		return err
	}
	if d.ServerKey.PublicKey == "" {
		return fmt.Errorf("%s does not answer as a Beacon node", a)
	}
	if c.Pin == "" || c.Pin == d.ServerKey.PublicKey {
		c.discovery.CompareAndSwap(nil, d)
	}
	if known := c.discovery.Load(); known == nil || known.ServerKey != d.ServerKey {
		err = fmt.Errorf("%s has another server key (%.32q), so it is not a node of this cluster", a, d.ServerKey.KeyID)
		if c.Refused != nil && !a.reported.Swap(true) {
			c.Refused(err)
		}
		return err
	}
	a.vetted.Store(true)
	return nil
}

// watch returns a context that also ends when the node at an address goes silent. Call stop when done with it.
func (c *Client) watch(ctx context.Context, a *address) (_ context.Context, stop func()) {
	if !c.several() {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	first := time.AfterFunc(probeEvery, func() {
		for c.share(ctx, "probe "+a.String(), func(ctx context.Context) error { return c.probe(ctx, a) }) == nil {
			select {
			case <-time.After(probeEvery):
			case <-ctx.Done():
				return
			}
		}
		cancel(errors.New("it has gone silent"))
	})
	return ctx, func() {
		first.Stop()
		cancel(nil)
	}
}

// probe takes any answer as a sign of life.
func (c *Client) probe(ctx context.Context, a *address) error {
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.String()+"/healthz", nil)
	if err != nil {
		return err
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return err
	}
	return c.decode(response, nil)
}

// persist repeats an attempt through the other addresses while it fails in a way that again allows. A client that has
// never reached its cluster fails at once, since its addresses are more likely wrong than all away.
func (c *Client) persist(ctx context.Context, again func(error) bool, try func() error) error {
	for attempt := 0; ; attempt++ {
		err := try()
		if !again(err) || !c.canMove() {
			return err
		}
		if err = c.pause(ctx, err, attempt); err != nil {
			return err
		}
	}
}

func (c *Client) canMove() bool { return c.several() && c.discovery.Load() != nil }

// settle sends a signed change that the cluster takes at most once, since it spends a challenge or a revision, until
// it has a verdict. The same bytes go each time, so a copy that a frozen node passes on later is refused too. It
// reports whether the refusal, with the code spent, may be the work of an earlier copy whose reply was lost.
func (c *Client) settle(ctx context.Context, method, path string, body, reply any, spent protocol.Code) (lost bool, err error) {
	err = c.persist(ctx, IsAway, func() error {
		err := c.once(ctx, method, path, body, reply)
		lost = lost || IsAway(err) && !unsent(err)
		return err
	})
	return lost && protocol.CodeOf(err) == spent, err
}
