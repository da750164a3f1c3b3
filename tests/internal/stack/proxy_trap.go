package stack

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"sync"
	"sync/atomic"
)

// Types of the messages that a client sends, and of a row that it gets.
const (
	Execute  = 'E'
	CopyDone = 'c'
	DataRow  = 'D'

	bind        = 'B'
	parse       = 'P'
	simpleQuery = 'Q'
	terminate   = 'X'
)

// A Message is one message of the PostgreSQL protocol, about to be passed on.
type Message struct {
	FromServer bool
	Type       byte   // 0 for the first of a connection
	First      bool   // it opens a request or a reply, so a round trip has two of these
	SQL        string // the statement that the client last parsed, bound or sent as text
	Request    string // the SQL of the message that opened this round trip
	Size       int
}

// Runs reports whether the message makes the server run m.SQL. In a pipeline,
// the statements before it have been passed on.
func (m Message) Runs() bool { return !m.FromServer && (m.Type == Execute || m.Type == simpleQuery) }

// A Trap holds back one message, and all behind it in that direction of its connection.
type Trap struct {
	match   func(Message) bool
	sprung  atomic.Bool
	verdict chan bool // whether to pass the message on
}

// Trap catches the next message that match accepts, in place of any trap that has
// not sprung. Calls of match do not overlap.
func (p *Proxy) Trap(match func(Message) bool) *Trap {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trap = &Trap{match: match, verdict: make(chan bool, 1)}
	return p.trap
}

// Sprung reports whether a message was caught.
func (t *Trap) Sprung() bool { return t.sprung.Load() }

// Release passes the message on, now or once it is caught. Call it or Cut, once.
func (t *Trap) Release() { t.verdict <- true }

// Cut drops the message and closes its connection, now or once it is caught.
func (t *Trap) Cut() { t.verdict <- false }

func (p *Proxy) catch(m Message) *Trap {
	p.mu.Lock()
	defer p.mu.Unlock()
	trap := p.trap
	if trap == nil || !trap.match(m) {
		return nil
	}
	p.trap = nil
	return trap
}

// A session is one connection through the proxy.
type session struct {
	proxy  *Proxy
	alive  context.Context
	hangUp context.CancelFunc

	mu          sync.Mutex
	prepared    map[string]string // SQL by statement name
	sql         string
	request     string
	clientSpoke bool // last
}

// relay copies one direction, message by message, until either end hangs up.
func (s *session) relay(to io.Writer, from io.Reader, fromServer bool) {
	defer s.hangUp()
	in, out := bufio.NewReaderSize(from, 64<<10), bufio.NewWriterSize(gate{s.alive, to}, 64<<10)
	defer out.Flush()
	for typed := fromServer; ; typed = true {
		kind, raw, err := readMessage(in, typed)
		if err != nil {
			return
		}
		if trap := s.proxy.catch(s.describe(kind, raw, fromServer)); trap != nil && (out.Flush() != nil || !s.hold(trap)) {
			return
		}
		if _, err := out.Write(raw); err != nil || in.Buffered() == 0 && out.Flush() != nil {
			return
		}
	}
}

func (s *session) hold(trap *Trap) (pass bool) {
	trap.sprung.Store(true)
	select {
	case pass = <-trap.verdict:
	case <-s.alive.Done():
	}
	return pass
}

// readMessage reads a type byte if typed, a length that counts itself, and a body.
func readMessage(in *bufio.Reader, typed bool) (kind byte, raw []byte, err error) {
	start := 0
	if typed {
		start = 1
	}
	header, err := in.Peek(start + 4)
	if err != nil {
		return 0, nil, err
	}
	if typed {
		kind = header[0]
	}
	raw = make([]byte, start+int(binary.BigEndian.Uint32(header[start:])))
	_, err = io.ReadFull(in, raw)
	return kind, raw, err
}

func (s *session) describe(kind byte, raw []byte, fromServer bool) Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !fromServer {
		text := func(n int) string { return string(bytes.SplitN(raw[5:], []byte{0}, n+2)[n]) }
		switch kind {
		case simpleQuery:
			s.sql = text(0)
		case parse:
			s.sql = text(1)
			s.prepared[text(0)] = s.sql
		case bind:
			s.sql = s.prepared[text(1)]
		}
	}
	first := s.clientSpoke == fromServer && kind != terminate
	s.clientSpoke = !fromServer
	if first && !fromServer {
		s.request = s.sql
	}
	return Message{FromServer: fromServer, Type: kind, First: first, SQL: s.sql, Request: s.request, Size: len(raw)}
}
