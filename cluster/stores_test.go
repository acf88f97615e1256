//go:build linux

// Package cluster tests a fleet of the built binary on real PostgreSQL and S3, and the Helm chart on a real API server. All is on loopback.
package cluster

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// patience bounds every wait. No test asserts that something is fast.
const patience = 90 * time.Second

func must[T any](value T, err error) T {
	check(err)
	return value
}

// check is for set-up, whose failure says nothing about tabhutch.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// openDir is a temporary folder that every user can enter.
func openDir(t testing.TB) string {
	dir := must(os.MkdirTemp("", "tabhutch-cluster-"))
	check(os.Chmod(dir, 0o777))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// freePort gives those below the range that the kernel hands out, so that one is still free when its server starts again.
var freePort = func() func() string {
	var mu sync.Mutex
	next := 10000 + os.Getpid()%200*100
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		for ; ; next++ {
			if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", next)); err == nil {
				next++
				_ = listener.Close()
				return strconv.Itoa(next - 1)
			}
		}
	}
}()

// program is a server that can be stopped and started again.
type program struct {
	t       testing.TB
	command func() *exec.Cmd
	ready   func() bool
	quit    syscall.Signal
	log     string
	running *exec.Cmd
}

func run(t testing.TB, p *program) *program {
	p.t, p.log = t, filepath.Join(t.TempDir(), "log")
	t.Cleanup(func() {
		if p.stop(p.quit); t.Failed() {
			said := string(must(os.ReadFile(p.log)))
			t.Logf("%s said:\n%s", filepath.Base(p.command().Path), said[max(0, len(said)-5000):])
		}
	})
	p.start()
	return p
}

func (p *program) start() {
	p.running = p.command()
	log := must(os.OpenFile(p.log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600))
	defer log.Close()
	p.running.Stdout, p.running.Stderr = log, log
	check(p.running.Start())
	eventually(p.t, p.running.Path+" is ready", p.ready)
}

func (p *program) signal(signal syscall.Signal) { check(p.running.Process.Signal(signal)) }

func (p *program) stop(signal syscall.Signal) (exit int) {
	if p.running == nil {
		return 0
	}
	running := p.running
	_, _ = running.Process.Signal(syscall.SIGCONT), running.Process.Signal(signal)
	defer time.AfterFunc(patience, func() { _ = running.Process.Kill() }).Stop()
	_, p.running = running.Wait(), nil
	return running.ProcessState.ExitCode()
}

// stores are a fleet's, with the settings that lead to them.
type stores struct {
	postgres, s3      *program
	storeURL, blobURL string
}

const accessKey, secretKey = "tester", "a-secret-for-tests"

func s3Env() []string {
	return []string{"AWS_ACCESS_KEY_ID=" + accessKey, "AWS_SECRET_ACCESS_KEY=" + secretKey}
}

func startStores(t testing.TB) (s stores) {
	s.s3, s.blobURL = startS3(t)
	s.postgres, s.storeURL = startPostgres(t)
	return s
}

func startPostgres(t testing.TB) (*program, string) {
	found := must(filepath.Glob("/usr/lib/postgresql/*/bin"))
	if len(found) == 0 {
		t.Fatal("there is no PostgreSQL; `make test-cluster` installs it")
	}
	dir, port := filepath.Join(openDir(t), "data"), freePort()
	command := func(name string, args ...string) *exec.Cmd {
		made := exec.Command(filepath.Join(found[len(found)-1], name), append(args, "-D", dir)...)
		if made.Dir = "/"; os.Geteuid() == 0 {
			const nobody = 65534
			made.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		return made
	}
	if said, err := command("initdb", "-U", "tester", "-A", "trust", "--no-sync", "-E", "UTF8").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v: %s", err, said)
	}
	address := "postgres://tester@127.0.0.1:" + port + "/postgres?sslmode=disable"
	return run(t, &program{
		quit:    syscall.SIGINT,
		command: func() *exec.Cmd { return command("postgres", "-p", port, "-h", "127.0.0.1", "-k", "") },
		ready: func() bool {
			conn, err := pgx.Connect(context.Background(), address)
			return err == nil && conn.Close(context.Background()) == nil
		},
	}), address
}

func startS3(t testing.TB) (*program, string) {
	dir, port := openDir(t), freePort()
	args := []string{"server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3", "-s3.port=" + port, "-s3.port.iceberg=0", "-master.telemetry=false", "-master.volumeSizeLimitMB=256", "-volume.max=30", "-master.raftHashicorp", "-volume.preStopSeconds=0"}
	for _, flag := range strings.Fields("master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc s3.port.grpc") {
		args = append(args, "-"+flag+"="+freePort())
	}
	bucket := must(minio.New("127.0.0.1:"+port, &minio.Options{Creds: credentials.NewStaticV4(accessKey, secretKey, ""), Region: "us-east-1", MaxRetries: 1, Transport: http.DefaultTransport}))
	return run(t, &program{
		quit: syscall.SIGKILL,
		command: func() *exec.Cmd {
			made := exec.Command("weed", args...)
			made.Dir, made.Env = dir, append(s3Env(), "HOME="+dir)
			return made
		},
		ready: func() bool {
			_ = bucket.MakeBucket(context.Background(), "hutch", minio.MakeBucketOptions{})
			_, err := bucket.PutObject(context.Background(), "hutch", "probe", strings.NewReader("a"), 1, minio.PutObjectOptions{})
			return err == nil
		},
	}), "s3://hutch/state?region=us-east-1&endpoint=http://127.0.0.1:" + port
}
