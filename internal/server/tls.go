//go:build unix

package server

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// certificateAge is how stale the served certificate may be after its files are renewed.
const certificateAge = time.Minute

// TLSConfig serves a certificate from files, and picks up its renewal without a restart.
func TLSConfig(certFile, keyFile string, log *slog.Logger) (*tls.Config, error) {
	first, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("tls.certFile and tls.keyFile: %w", err)
	}
	var mu sync.Mutex
	current, read := &first, time.Now()
	return &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			mu.Lock()
			defer mu.Unlock()
			if time.Since(read) > certificateAge {
				read = time.Now()
				if renewed, err := tls.LoadX509KeyPair(certFile, keyFile); err == nil {
					current = &renewed
				} else {
					log.Error("reread the TLS certificate; still serving the last good one", "error", err)
				}
			}
			return current, nil
		},
	}, nil
}
