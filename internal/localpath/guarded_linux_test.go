package localpath

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/tabhutch/tabhutch/internal/must"
)

// connected returns the server's disk for a client in this process, and that client's socket.
func connected(t *testing.T, closed ...string) (Disk, net.Conn) {
	listener := must.Get(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	client := must.Get(net.Dial("tcp", listener.Addr().String()))
	server := must.Get(listener.Accept())
	t.Cleanup(func() { _, _ = client.Close(), server.Close() })
	return ServerDisk(server.LocalAddr(), server.RemoteAddr(), closed), client
}

func TestTheServersDiskFollowsNoLinkAndKeepsItsDataClosed(t *testing.T) {
	dir := t.TempDir()
	write(dir+"/data/token", "secret")
	write(dir+"/database/a", "one")
	must.Do(errors.Join(os.Symlink("database", dir+"/link"), os.Symlink("data", dir+"/alias"), os.Symlink("a", dir+"/database/b"), syscall.Mkfifo(dir+"/pipe", 0o600)))
	disk, _ := connected(t, dir+"/alias")
	f := setUp(t, disk)
	equal(t, "a plain file", f.read(must.Get(f.attach(dir+"/database/a"))), "one")
	must.Get(f.ask("allow", dir+"/made/deep"))
	equal(t, "a download", f.download(dir+"/made/deep", "x"), "completed "+dir+"/made/deep/x")

	for local, want := range map[string]string{
		"/data/token": "data folder", "/database/../data/token": "data folder", "/alias/token": "symbolic link",
		"/link/a": "symbolic link", "/database/b": "symbolic link", "/database": "symbolic link", "/pipe": "not a regular file",
	} {
		if _, err := f.attach(dir + local); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("uploading %s gave %v, want %q", local, err, want)
		}
	}
	for local, want := range map[string]string{
		dir + "/data": "data folder", dir + "/data/new": "data folder", dir + "/link": "symbolic link", dir + "/alias/new/deep": "symbolic link", "relative": "not an absolute path",
	} {
		if _, err := f.ask("allow", local); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("downloading to %s gave %v, want %q", local, err, want)
		}
	}
	equal(t, "the data folder", fmt.Sprint(must.Get(os.ReadDir(dir+"/data"))), "[- token]")
}

func TestRootOpensOnlyTheTemporaryFolder(t *testing.T) {
	dir := t.TempDir()
	disk, _ := connected(t)
	f := setUp(t, disk)
	write(dir+"/real/a", "one")
	must.Do(os.Symlink("real", dir+"/temp"))
	t.Setenv("TMPDIR", dir+"/temp")
	equal(t, "a file in it", f.read(must.Get(f.attach(dir+"/temp/a"))), "one")
	if _, err := f.attach(write(dir+"/really/a", "two")); (err != nil) != (os.Geteuid() == 0) {
		t.Errorf("for user %d, a file outside it gave %v", os.Geteuid(), err)
	}
}

func TestAClientOfUnknownUserGetsNothingFromTheDisk(t *testing.T) {
	disk, client := connected(t)
	client.Close()
	f, dir := setUp(t, disk), t.TempDir()
	equal(t, "the path", must.Get(f.attach(write(dir+"/a", "one"))), dir+"/a")
	must.Get(f.ask("allowAndName", dir))
	equal(t, "a download", f.download(dir, "x"), "completed unmoved")
	equal(t, "the disk", fmt.Sprint(must.Get(os.ReadDir(dir))), "[- a]")
}
