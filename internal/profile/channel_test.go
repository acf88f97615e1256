//go:build unix

package profile

import (
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/must"
	"github.com/tabhutch/tabhutch/internal/project"
	"github.com/tabhutch/tabhutch/internal/store"
	"github.com/tabhutch/tabhutch/internal/vault"
)

// dropped is a Channel with one token, on a fake clock.
type dropped struct {
	*Channel
	account, other *project.Account
	token, blobs   string
}

func withToken(t *testing.T, test func(*testing.T, dropped)) {
	synctest.Test(t, func(t *testing.T) {
		records := must.Get(store.Open(t.Context(), filepath.Join(t.TempDir(), "records.db")))
		defer records.Close()
		projects := must.Get(project.Open(t.Context(), project.Options{Store: records, Log: slog.New(slog.DiscardHandler)}))
		defer projects.Close()
		must.Get(projects.SetLimits(t.Context(), "a", api.Limits{BytesKept: new(int64(math.MaxInt64))}))
		d := dropped{account: projects.Account("a"), other: projects.Account("b"), blobs: t.TempDir()}
		d.Channel = NewChannel(&vault.Vault{Key: must.Get(vault.NewKey(strings.Repeat("k", 32))), Shelf: must.Get(vault.OpenFolder(d.blobs))}, "")
		d.token = must.Get(d.DropOff(t.Context(), d.account, strings.NewReader(`{"cookies":[],"localStorage":[]}`)))
		test(t, d)
	})
}

func (d dropped) readable(by *project.Account) bool {
	_, _, err := d.Claim(by, d.token, true)
	return err == nil
}

// holds says whether anything is on disk, kept from collection or charged for.
func (d dropped) holds() bool {
	synctest.Wait()
	room, _ := d.account.Room()
	return len(must.Get(os.ReadDir(d.blobs))) > 0 || d.Blobs() != nil || room < math.MaxInt64
}

func TestATokenExpiresOnceNobodyUsesIt(t *testing.T) {
	withToken(t, func(t *testing.T, d dropped) {
		for range 3 {
			if time.Sleep(TokenLife - time.Second); !d.readable(d.account) || d.readable(d.other) || !d.holds() {
				t.Fatal("it is not there for its own project alone")
			}
		}
		if time.Sleep(TokenLife); d.holds() || d.readable(d.account) {
			t.Error("it is still there")
		}
	})
}

func TestATokenOutlastsItsSessionAndIsPickedUpOnce(t *testing.T) {
	withToken(t, func(t *testing.T, d dropped) {
		parcel, from, err := d.Claim(d.account, d.token, false)
		if _, early := d.PickUp(d.account, d.token); err != nil || early == nil || d.readable(d.account) {
			t.Fatalf("claiming gave %v, and picking up at once %v", err, early)
		}
		time.Sleep(3 * TokenLife)
		parcel.Captured(from)
		time.Sleep(TokenLife - time.Second)
		_, foreign := d.PickUp(d.other, d.token)
		left, err := d.PickUp(d.account, d.token)
		_, again := d.PickUp(d.account, d.token)
		if foreign == nil || err != nil || left.Layers != from.Layers || again == nil {
			t.Errorf("another project got %v, its own %v, and then %v", foreign, err, again)
		}
		if time.Sleep(TokenLife - time.Second); !d.holds() {
			t.Error("its blobs went while they may be being read")
		}
		if time.Sleep(time.Second); d.holds() {
			t.Error("its blobs are still there")
		}
	})
}
