//go:build unix

package server

import (
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/tabhutch/tabhutch/api"
)

var update = flag.Bool("update", false, "rewrite api/openapi.json")

// The SDKs' types are generated from that file.
func TestTheOpenAPIFileIsCurrent(t *testing.T) {
	const path = "../../api/openapi.json"
	wanted, err := json.MarshalIndent((&Server{options: Options{Version: "1"}}).document(), "", " ")
	if wanted = append(wanted, '\n'); err == nil && *update {
		err = os.WriteFile(path, wanted, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	if found, err := os.ReadFile(path); err != nil || string(found) != string(wanted) {
		t.Errorf("api/openapi.json is out of date (%v); run `make generate`", err)
	}
}

func TestAnIntegerIsTakenHoweverItIsWritten(t *testing.T) {
	for text, want := range map[string]int64{"1500": 1500, "1500.0": 1500, "1.5e3": 1500, "9223372036854775807": 1<<63 - 1} {
		var got api.Limits
		if err := newSchemas().decode([]byte(`{"cpu_ms": `+text+`}`), &got); err != nil || *got.CPUMillis != want {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"1.5", "9223372036854775808", "1e19", `"1"`} {
		if err := newSchemas().decode([]byte(`{"cpu_ms": `+text+`}`), new(api.Limits)); err == nil || !strings.Contains(err.Error(), "cpu_ms") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
