//go:build unix

package engine

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"github.com/tabhutch/tabhutch/internal/jail"
)

// ReadAuthorities reads the certificates in PEM files.
func ReadAuthorities(files []string) (all []*x509.Certificate, err error) {
	for _, file := range files {
		rest, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		before := len(all)
		for block, rest := pem.Decode(bytes.TrimPrefix(rest, []byte("\ufeff"))); block != nil; block, rest = pem.Decode(rest) {
			if block.Type != "CERTIFICATE" {
				continue
			}
			certificate, err := x509.ParseCertificate(block.Bytes)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			all = append(all, certificate)
		}
		if len(all) == before {
			return nil, fmt.Errorf("%s holds no PEM certificate; if it is DER, convert it with `openssl x509 -inform der`", file)
		}
	}
	return all, nil
}

// Trust makes the jail's browsers trust the authorities in PEM files. Chromium
// ignores the system's store and reads NSS's, which only NSS's own tool writes.
// Its flag for the purpose is no use: it accepts any chain that merely includes the certificate.
func Trust(ctx context.Context, cell *jail.Jail, files []string) error {
	authorities, err := ReadAuthorities(files)
	if len(authorities) == 0 {
		return err
	}
	if runtime.GOOS != "linux" {
		return errors.New("on this system browsers use the keychain; add the authority there")
	}
	dir, err := os.MkdirTemp(cell.Dir(), "nss-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	certutil := func(input []byte, args ...string) error {
		command := exec.CommandContext(ctx, "certutil", append(args, "-d", "sql:"+dir)...)
		command.Stdin = bytes.NewReader(input)
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("run certutil (Debian's libnss3-tools, Fedora's nss-tools): %w %s", err, output)
		}
		return nil
	}
	err = certutil(nil, "-N", "--empty-password")
	for i := 0; i < len(authorities) && err == nil; i++ {
		// C trusts an authority, and P a server's own self-signed certificate.
		trust := map[bool]string{true: "C,,", false: "P,,"}[authorities[i].IsCA]
		err = certutil(authorities[i].Raw, "-A", "-n", fmt.Sprint("tabhutch-", i), "-t", trust)
	}
	if err != nil {
		return err
	}
	// It names the folder in which it was made.
	if err := os.Remove(dir + "/pkcs11.txt"); err != nil {
		return err
	}
	return cell.Seed("home/.pki/nssdb", os.DirFS(dir))
}
