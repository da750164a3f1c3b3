package stack

import (
	"context"
	"io"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// A Proxy stands between a program and its database, and can cut them apart or
// [Proxy.Trap] one message. It reads the protocol, so its URL turns TLS off.
type Proxy struct {
	URL string // of the database, through the proxy

	mu   sync.Mutex
	link context.Context // done while the database is cut off
	cut  context.CancelFunc
	trap *Trap // the one that is set and has not sprung
}

// StartProxy forwards a loopback port to the server of databaseURL.
func StartProxy(t testing.TB, databaseURL string) *Proxy {
	t.Helper()
	config, err := pgconn.ParseConfig(databaseURL)
	check(t, err)
	through, err := url.Parse(databaseURL)
	check(t, err)
	listener, err := net.Listen("tcp", anyLoopbackPort)
	check(t, err)
	query := through.Query()
	query.Del("host")
	query.Del("port")
	query.Set("sslmode", "disable")
	through.Host, through.RawQuery = listener.Addr().String(), query.Encode()

	p := &Proxy{URL: through.String()}
	p.Restore()
	network, address := pgconn.NetworkAddress(config.Host, config.Port)
	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { p.forward(client, network, address) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		p.Cut()
		running.Wait()
	})
	return p
}

// Cut closes every connection, and each new one at once, until Restore.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut()
}

// Restore lets new connections through.
func (p *Proxy) Restore() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.link == nil || p.link.Err() != nil {
		p.link, p.cut = context.WithCancel(context.Background())
	}
}

func (p *Proxy) forward(client net.Conn, network, address string) {
	defer client.Close()
	p.mu.Lock()
	link := p.link
	p.mu.Unlock()
	server, err := new(net.Dialer).DialContext(link, network, address)
	if err != nil {
		return
	}
	if tcp, ok := server.(*net.TCPConn); ok {
		_ = tcp.SetReadBuffer(256 << 10) // so that the server soon feels a reply being held
	}
	alive, hangUp := context.WithCancel(link)
	context.AfterFunc(alive, func() { _, _ = client.Close(), server.Close() })
	s := &session{proxy: p, alive: alive, hangUp: hangUp, prepared: map[string]string{}}
	var relays sync.WaitGroup
	relays.Go(func() { s.relay(server, client, false) })
	relays.Go(func() { s.relay(client, server, true) })
	relays.Wait()
}

// A gate lets no byte pass once Cut has returned, though closing takes a moment longer.
type gate struct {
	link context.Context
	to   io.Writer
}

func (g gate) Write(data []byte) (int, error) {
	if err := g.link.Err(); err != nil {
		return 0, err
	}
	return g.to.Write(data)
}
