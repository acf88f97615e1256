package vault

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tabhutch/tabhutch/internal/must"
)

func withKey(letter string, shelf Shelf) *Vault {
	return &Vault{must.Get(NewKey(strings.Repeat(letter, minSecret))), shelf}
}

// open gives a new folder or, in `make test-cluster`, a new prefix of a real bucket.
func open(t *testing.T) *Vault {
	if bucket := os.Getenv("TABHUTCH_TEST_S3"); bucket != "" {
		return withKey("a", must.Get(OpenBucket(t.Context(), strings.Replace(bucket, "?", "/"+rand.Text()+"?", 1), t.TempDir())))
	}
	return withKey("a", must.Get(OpenFolder(t.TempDir())))
}

func (v *Vault) stored(blob Blob) []byte {
	file := must.Get(v.Shelf.Get(blob.ID))
	defer file.Close()
	return must.Get(io.ReadAll(file))
}

func (v *Vault) collect(referenced map[string]bool, now time.Time) error {
	if folder, is := v.Shelf.(Folder); is {
		return folder.Collect(referenced, now)
	}
	return v.Shelf.(*Bucket).Collect(context.Background(), func(_ context.Context, ids []string) ([]string, error) {
		return slices.DeleteFunc(ids, func(id string) bool { return referenced[id] }), nil
	}, now)
}

func (v *Vault) put(content []byte) Blob {
	return must.Get(v.Write(context.Background(), func(to io.Writer) error { _, err := to.Write(content); return err }))
}

func (v *Vault) get(blob Blob) (content []byte, err error) {
	err = v.Read(blob, func(from io.Reader) (err error) { content, err = io.ReadAll(from); return err })
	return content, err
}

func noise(n int) []byte { return must.Get(io.ReadAll(io.LimitReader(rand.Reader, int64(n)))) }

func TestABlobComesBackAndIsNotReadableOnDisk(t *testing.T) {
	v := open(t)
	for _, size := range []int{0, 100, 3 * window} {
		content := noise(size)
		blob := v.put(content)
		stored := v.stored(blob)
		if got, err := v.get(blob); err != nil || !bytes.Equal(got, content) || blob.Size != int64(size) || blob.Bytes != int64(len(stored)) {
			t.Errorf("%d bytes came back as %d from %+v: %v", size, len(got), blob, err)
		}
		if size > 0 && bytes.Contains(stored, content[:32]) {
			t.Errorf("%d bytes are stored as they are", size)
		}
	}
}

func TestDamageIsUnreadable(t *testing.T) {
	v := open(t)
	blob := v.put(noise(200 << 10))
	whole := v.stored(blob)
	if _, err := withKey("b", v.Shelf).get(blob); !errors.Is(err, ErrUnreadable) {
		t.Errorf("under another key: %v", err)
	}
	flipped := func(at int) []byte { b := slices.Clone(whole); b[at] ^= 1; return b }
	// age seals 64 KiB at a time, with a tag of 16 bytes, after its header and a nonce of 16.
	const chunk = 64<<10 + 16
	mac := bytes.Index(whole, []byte("\n--- ")) + 1
	payload := mac + bytes.IndexByte(whole[mac:], '\n') + 1 + 16
	for name, stored := range map[string][]byte{
		"empty": {}, "only its header": whole[:payload], "cut between chunks": whole[:payload+chunk], "one byte short": whole[:len(whole)-1],
		"header changed": flipped(40), "middle changed": flipped(len(whole) / 2), "end changed": flipped(len(whole) - 1), "longer": append(slices.Clone(whole), 0),
		"missing": nil,
	} {
		if v.Remove(blob); stored != nil {
			must.Get(0, v.Shelf.Put(t.Context(), blob.ID, func(to io.Writer) error { _, err := to.Write(stored); return err }))
		}
		if _, err := v.get(blob); !errors.Is(err, ErrUnreadable) || strings.Contains(err.Error(), os.TempDir()) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAWriteThatFailsLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	v, failure := withKey("a", Folder(dir)), errors.New("failure")
	_, err := v.Write(t.Context(), func(to io.Writer) error { must.Get(to.Write(noise(2 * window))); return failure })
	if left := must.Get(os.ReadDir(dir)); !errors.Is(err, failure) || len(left) > 0 {
		t.Errorf("got %v, and left %v", err, left)
	}
}

func TestARecordUnsealsOnlyUnderItsLabel(t *testing.T) {
	v := open(t)
	sealed := v.Seal("mine", []byte("secret"))
	if _, err := v.Unseal("theirs", sealed); !errors.Is(err, ErrUnreadable) || string(must.Get(v.Unseal("mine", sealed))) != "secret" {
		t.Errorf("under another label: %v", err)
	}
}

func TestABlobOutlastsItsLastReferenceByAnHour(t *testing.T) {
	v := open(t)
	blob, never := v.put([]byte("a")), v.put([]byte("b"))
	survives := func(blob Blob) bool { _, err := v.get(blob); return err == nil }
	seen := time.Now().Add(24 * time.Hour).Truncate(time.Second)
	must.Get(0, v.collect(map[string]bool{blob.ID: true}, time.Now()))
	if must.Get(0, v.collect(map[string]bool{blob.ID: true}, seen)); !survives(blob) || survives(never) {
		t.Fatalf("after a day, the referenced blob is there: %t; the other: %t", survives(blob), survives(never))
	}
	// The reference may have lasted until just before the next collection.
	must.Get(0, v.collect(nil, seen.Add(CollectEvery)))
	if must.Get(0, v.collect(nil, seen.Add(CollectEvery+time.Hour))); !survives(blob) {
		t.Error("it went within the hour")
	}
	if must.Get(0, v.collect(nil, seen.Add(2*CollectEvery+time.Hour))); survives(blob) {
		t.Error("it was not collected")
	}
}
