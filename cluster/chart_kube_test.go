//go:build linux

package cluster

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// kubeAPI is a real API server with no controllers and no nodes: it validates and stores objects, and runs nothing.
type kubeAPI struct{ home string }

func kubeStart(t *testing.T) kubeAPI {
	t.Helper()
	k := kubeAPI{home: t.TempDir()}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		t.Fatal(err)
	}
	keyFile := kubeWrite(t, k.home, "accounts.key", string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})))
	token, ports := rand.Text(), kubePorts(t, 3)
	etcd := "http://127.0.0.1:" + ports[0]
	etcdEnded := k.spawn(t, "etcd", "--data-dir=etcd-data", "--unsafe-no-fsync", "--log-level=warn",
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd, "--listen-peer-urls=http://127.0.0.1:"+ports[1])
	serverEnded := k.spawn(t, "kube-apiserver", "--etcd-servers="+etcd, "--cert-dir=.",
		"--bind-address=127.0.0.1", "--secure-port="+ports[2], "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.96.0.0/16", "--authorization-mode=RBAC",
		"--token-auth-file="+kubeWrite(t, k.home, "tokens", token+",admin,admin,system:masters\n"),
		"--service-account-issuer=test", "--service-account-key-file="+keyFile, "--service-account-signing-key-file="+keyFile)
	kubeWrite(t, k.home, "kubeconfig", fmt.Sprintf(`
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: "https://127.0.0.1:%s", certificate-authority: apiserver.crt}}]
users: [{name: test, user: {token: %s}}]`, ports[2], token))

	for deadline := time.After(2 * time.Minute); ; {
		// Without its certificate, kubectl would have no server of ours to ask.
		_, err := os.Stat(filepath.Join(k.home, "apiserver.crt"))
		if err == nil {
			if _, err = k.try("", "kubectl", "get", "--raw=/readyz"); err == nil {
				return k
			}
		}
		select {
		case log := <-etcdEnded:
			t.Fatalf("etcd ended:\n%s", log)
		case log := <-serverEnded:
			t.Fatalf("kube-apiserver ended:\n%s", log)
		case <-deadline:
			t.Fatalf("kube-apiserver is not ready: %v", err)
		case <-time.After(300 * time.Millisecond):
		}
	}
}

// spawn runs a server until the test ends. The channel gives its log if it ends sooner.
func (k kubeAPI) spawn(t *testing.T, program string, args ...string) <-chan string {
	t.Helper()
	var log bytes.Buffer
	cmd := k.command(t.Context(), program, args...)
	cmd.Stdout, cmd.Stderr = &log, &log
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v; `make test-cluster` installs it", err)
	}
	ended := make(chan string, 1)
	go func() {
		defer close(ended)
		_ = cmd.Wait()
		ended <- log.String()
	}()
	t.Cleanup(func() { <-ended })
	return ended
}

// command has none of the caller's environment, which may name a real cluster or a proxy.
func (k kubeAPI) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = k.home, []string{"HOME=" + k.home, "KUBECONFIG=" + filepath.Join(k.home, "kubeconfig")}
	return cmd
}

func (k kubeAPI) try(stdin, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	var stderr bytes.Buffer
	cmd := k.command(ctx, program, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s%s", program, strings.Join(args, " "), err, out, &stderr)
	}
	return string(out), nil
}

func (k kubeAPI) run(t *testing.T, stdin, program string, args ...string) string {
	t.Helper()
	out, err := k.try(stdin, program, args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func kubePorts(t *testing.T, n int) (ports []string) {
	t.Helper()
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		ports = append(ports, port)
	}
	return ports
}

func kubeWrite(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// kubeValue follows a path such as "spec ports 0 name" through decoded JSON, and is nil where that leads nowhere.
func kubeValue(value any, path string) any {
	for step := range strings.FieldsSeq(path) {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[step]
		case []any:
			value = nil
			for i, item := range parent {
				if step == fmt.Sprint(i) || step == kubeValue(item, "name") {
					value = item
				}
			}
		default:
			return nil
		}
	}
	return value
}
