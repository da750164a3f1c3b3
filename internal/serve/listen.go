package serve

import (
	"crypto/tls"
	"fmt"
	"net"
	"strings"
)

// TLS holds a server's transport flags. Embed it in a kong command.
type TLS struct {
	Cert      string `name:"tls-cert" placeholder:"FILE" help:"Serve TLS with this PEM certificate chain."`
	Key       string `name:"tls-key" placeholder:"FILE" help:"PEM private key of --tls-cert."`
	Plaintext bool   `name:"plaintext" help:"Allow listening beyond loopback without TLS."`
}

// Config loads the certificate. It returns nil when there is none.
func (t TLS) Config() (*tls.Config, error) {
	switch {
	case t.Cert == "" && t.Key == "":
		return nil, nil
	case t.Cert == "" || t.Key == "":
		return nil, Usagef("--tls-cert and --tls-key must be given together")
	case secretValue.MatchString(t.Cert + t.Key):
		return nil, Usagef("--tls-cert and --tls-key take file names, not the files' contents")
	}
	pair, err := tls.LoadX509KeyPair(t.Cert, t.Key)
	if err != nil {
		return nil, Usagef("--tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, nil
}

// Listen opens a plain TCP listener on addr, the value of flag; the caller adds
// TLS. An address beyond loopback needs a certificate or --plaintext.
func Listen(flag, addr string, t TLS) (net.Listener, error) {
	flag = "--" + strings.TrimLeft(flag, "-")
	if _, _, err := net.SplitHostPort(addr); err != nil {
		return nil, Usagef("%s: %q is not HOST:PORT", flag, addr)
	}
	// Judge the address that gets bound, not the name it goes by.
	resolved, err := net.ResolveTCPAddr("tcp", addr)
	if err != nil {
		return nil, Usagef("%s: %w", flag, err)
	}
	if !resolved.IP.IsLoopback() && t.Cert == "" && !t.Plaintext {
		return nil, Usagef("%s: %s is not a loopback address: give --tls-cert and --tls-key, or --plaintext", flag, addr)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return listener, nil
}
