package portable

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"
)

// TestMain makes the property test repeatable. The command line is parsed later, so -rapid.seed wins.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func streams(files []File) func(func(FileStream, error) bool) {
	return func(yield func(FileStream, error) bool) {
		for _, file := range files {
			if !yield(FileStream{file.Path, bytes.NewReader(file.Bytes)}, nil) {
				return
			}
		}
	}
}

func TestWriteCookiesTxt(t *testing.T) {
	var out strings.Builder
	notes, err := WriteCookiesTxt(&out, State{
		Cookies: []Cookie{
			cookie(domain(".a.test"), secure, httpOnly, expires(2e9+0.5), sameSite("Lax")), cookie(domain("[::1]"), value("")), cookie(expires(0)),
			cookie(name("p"), secure, partition("https://b.test", true)), cookie(name("t"), value(secret+"\n")), cookie(name("")),
		},
		Origins: []Origin{{Origin: "https://a.test"}},
	})
	const want = "# Netscape HTTP Cookie File\n\n#HttpOnly_.a.test\tTRUE\t/\tTRUE\t2000000000\tn\thunter2\n" +
		"::1\tFALSE\t/\tFALSE\t0\tn\t\na.test\tFALSE\t/\tFALSE\t1\tn\thunter2\n"
	if err != nil || out.String() != want || len(notes) != 5 {
		t.Fatalf("wrote %q with notes %q, %v", out.String(), notes, err)
	}
	for i, want := range []string{"localStorage", "partitioned", "control character", "no name", "sameSite attribute of 1 cookie"} {
		checkNotes(t, "cookies.txt", notes[i:i+1], want)
	}
}

func TestWriteStorageState(t *testing.T) {
	var out bytes.Buffer
	notes, err := WriteStorageState(&out, State{Cookies: []Cookie{
		cookie(expires(-7), secure, priority("High"), partition("https://a.test", false)), cookie(opaque),
	}})
	got := jsontext.Value(out.Bytes())
	const want = `{"cookies":[{` + basic + `,"expires":-1,"httpOnly":false,"secure":true,"partitionKey":"https://a.test","_crHasCrossSiteAncestor":false}],"origins":[]}`
	if err != nil || got.Compact() != nil || string(got) != want || len(notes) != 2 {
		t.Fatalf("wrote %s with notes %q, %v", got, notes, err)
	}
	checkNotes(t, "storageState", notes[:1], "opaque")
	checkNotes(t, "storageState", notes[1:], "priority of 1 cookie")
}

func TestWriteBrowserserveAlwaysHasThreeKeys(t *testing.T) {
	var out strings.Builder
	if err := WriteBrowserserve(&out, State{}, nil); err != nil || out.String() != `{"cookies":[],"localStorage":[],"indexeddb":[]}`+"\n" {
		t.Errorf("wrote %s, %v", out.String(), err)
	}
}

func TestWriteBrowserserveStreamsAndNeverEndsABrokenPayload(t *testing.T) {
	broken := errors.New("broken")
	for _, listing := range []error{nil, broken} {
		var out bytes.Buffer
		content := io.MultiReader(bytes.NewReader(make([]byte, 1<<20)), iotest.ErrReader(broken))
		err := WriteBrowserserve(&out, State{}, func(yield func(FileStream, error) bool) { yield(FileStream{"p", content}, listing) })
		if !errors.Is(err, broken) || jsontext.Value(out.Bytes()).IsValid() || listing == nil && out.Len() < 1<<20 {
			t.Errorf("wrote %d bytes, %v", out.Len(), err)
		}
	}
}

func TestWritersReportAFailedWrite(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	_, txt := WriteCookiesTxt(w, State{})
	_, storageState := WriteStorageState(w, State{})
	for i, err := range []error{txt, storageState, WriteBrowserserve(w, State{}, nil)} {
		if !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("writer %d: %v", i, err)
		}
	}
}

func drawText(t *rapid.T) (text Text) {
	raw := ""
	for _, unit := range rapid.SliceOfN(rapid.OneOf(rapid.IntRange(0, 0xffff), rapid.IntRange(0xd800, 0xdfff)), 0, 6).Draw(t, "units") {
		raw += fmt.Sprintf(`\u%04x`, unit)
	}
	if err := text.UnmarshalJSON([]byte(`"` + raw + `"`)); err != nil {
		t.Fatal(err)
	}
	return text
}

func drawState(t *rapid.T) State {
	pick := func(label string, from ...string) string { return rapid.SampledFrom(from).Draw(t, label) }
	s := State{Cookies: []Cookie{cookie()}}
	for range rapid.IntRange(0, 8).Draw(t, "cookies") {
		s.Cookies = append(s.Cookies, Cookie{
			Name: pick("name", "", "a", "a b", "#a", "__Host-a"), Value: rapid.String().Draw(t, "value"),
			Domain: pick("domain", "a.test", ".a.test", "localhost", "127.0.0.1", "[::1]"), Path: pick("path", "/", "/a%20b"),
			Expires: rapid.SampledFrom([]float64{session, 2e9, 2e9 + 0.25, lastExpiry}).Draw(t, "expires"),
			Secure:  rapid.Bool().Draw(t, "secure"), HTTPOnly: rapid.Bool().Draw(t, "httpOnly"),
			SameSite: pick("sameSite", "", "Lax", "Strict", "None"), Priority: pick("priority", "", "High"),
			SourceScheme: pick("scheme", "", "Secure"), SourcePort: rapid.SampledFrom([]int{0, -1, 443}).Draw(t, "port"),
			PartitionKey: rapid.SampledFrom([]PartitionKey{{}, {}, {"https://a.test", false}, {"https://b.test", true}}).Draw(t, "partition"),
		})
	}
	s.Cookies, _ = Sanitize(s.Cookies, time.Unix(0, 0))
	for i := range rapid.IntRange(1, 3).Draw(t, "origins") {
		s.Origins = append(s.Origins, Origin{fmt.Sprintf("http://a.test:%d", i+1), []Item{{drawText(t), drawText(t)}}})
	}
	return s
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawState(t)
		files := []File{{"a/b", rapid.SliceOfN(rapid.Byte(), 1, 9).Draw(t, "bytes")}, {`"é`, []byte{0}}}
		var out bytes.Buffer
		check := func(written error, parse func([]byte) (Import, error), want Import) {
			if got, err := parse(out.Bytes()); written != nil || err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s\n got %+v\nwant %+v\n%v, %v", &out, got, want, written, err)
			}
			out.Reset()
		}
		check(json.MarshalWrite(&out, s, exactStrings()), func(data []byte) (stored Import, err error) {
			err = json.Unmarshal(data, &stored.State, jsontext.AllowInvalidUTF8(true))
			return stored, err
		}, Import{State: s})
		for _, parse := range []func([]byte) (Import, error){Parse, ParseBrowserserve} {
			check(WriteBrowserserve(&out, s, streams(files)), parse, Import{State: s, Files: files, Format: FormatBrowserserve})
		}

		_, err := WriteStorageState(&out, s)
		for i := range s.Cookies {
			s.Cookies[i].Priority, s.Cookies[i].SourceScheme, s.Cookies[i].SourcePort = "", "", 0
		}
		check(err, Parse, Import{State: s, Format: FormatStorageState})

		_, err = WriteCookiesTxt(&out, s)
		left := slices.DeleteFunc(s.Cookies, func(c Cookie) bool { return c.Name == "" || c.partitioned() })
		for i, c := range left {
			left[i].SameSite, left[i].Expires = "", float64(int64(c.Expires))
		}
		check(err, Parse, Import{State: State{Cookies: left}, Format: FormatCookiesTxt})
	})
}

// FuzzParse holds that what Parse takes can be stored and read back, and that
// the cookies that Sanitize keeps of it need no more mending.
func FuzzParse(f *testing.F) {
	for _, text := range spellings() {
		f.Add([]byte(text))
	}
	for text := range refusals() {
		f.Add([]byte(text))
	}
	f.Add([]byte(`{"localStorage":[{"origin":"http://[::1]:1/","localStorage":[{"name":"\ud800","value":"\u0000"}]}],"indexeddb":[{"path":"p","bytes":"AA=="}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := Parse(data)
		if err != nil {
			checkRefusal(t, string(data), err, "")
			return
		}
		first.Cookies, _ = Sanitize(first.Cookies, time.Unix(0, 0))
		var out bytes.Buffer
		if err := WriteBrowserserve(&out, first.State, streams(first.Files)); err != nil {
			t.Fatal(err)
		}
		second := mustParse(t, out.String())
		if !reflect.DeepEqual(first.State, second.State) || !reflect.DeepEqual(first.Files, second.Files) || second.Notes != nil {
			t.Fatalf("%+v\nbecame\n%+v", first, second)
		}
	})
}
