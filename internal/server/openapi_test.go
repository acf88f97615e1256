//go:build unix

package server

import (
	"encoding/json"
	"flag"
	"os"
	"testing"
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
