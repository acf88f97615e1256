//go:build ignore

// The Go client beside net/http. The calls are those of timing.ts.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/client"
)

const (
	warmUp = 2
	settle = 300 * time.Millisecond
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func post(path, body string) {
	request := must(http.NewRequest(http.MethodPost, os.Getenv("TABHUTCH_URL")+"/v1/browsers"+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+os.Getenv("TABHUTCH_TOKEN"))
	answer := must(http.DefaultClient.Do(request))
	defer answer.Body.Close()
	if err := json.NewDecoder(answer.Body).Decode(new(any)); err != nil || answer.StatusCode >= 300 {
		panic(fmt.Sprint(answer.Status, err))
	}
}

func compare(call string, prepare, sdk, plain func()) {
	var samples [2][]float64
	for round := range warmUp + must(strconv.Atoi(os.Args[1])) {
		for _, way := range []int{round % 2, 1 - round%2} {
			prepare()
			began := time.Now()
			[]func(){sdk, plain}[way]()
			samples[way] = append(samples[way], time.Since(began).Seconds()*1000)
		}
	}
	median := func(times []float64) float64 {
		times = slices.Sorted(slices.Values(times[warmUp:]))
		return (times[len(times)/2] + times[(len(times)-1)/2]) / 2
	}
	fmt.Printf(`{"sdk": "go", "call": %q, "sdk_ms": %f, "plain_ms": %f}`+"\n", call, median(samples[0]), median(samples[1]))
}

func main() {
	ctx, hutch := context.Background(), must(client.New(os.Getenv("TABHUTCH_URL"), os.Getenv("TABHUTCH_TOKEN")))
	create := func(request api.CreateBrowser) string { return must(hutch.CreateBrowser(ctx, request)).ID }
	empty := func() {
		for session, err := range hutch.Browsers(ctx, client.Filter{}) {
			must(0, hutch.DeleteBrowser(ctx, must(session, err).ID))
		}
		for must(hutch.Pressure(ctx)).Warm == 0 {
			time.Sleep(10 * time.Millisecond)
		}
		time.Sleep(settle)
	}
	compare("create", empty, func() { create(api.CreateBrowser{}) }, func() { post("", "{}") })
	empty()

	dozer := create(api.CreateBrowser{SleepAfterSeconds: new(0.02)})
	paused := func() {
		for must(hutch.GetBrowser(ctx, dozer)).State != api.Paused {
			time.Sleep(10 * time.Millisecond)
		}
	}
	compare("wake", paused, func() { must(hutch.WakeBrowser(ctx, dozer)) }, func() { post("/"+dozer+"/wake", "{}") })

	session, steps := create(api.CreateBrowser{}), api.Steps{Steps: []api.Step{{Op: "list_tabs"}}}
	compare("action", func() { time.Sleep(5 * time.Millisecond) }, func() { must(hutch.Act(ctx, session, steps)) }, func() { post("/"+session+"/actions", `{"steps": [{"op": "list_tabs"}]}`) })
	empty()
}
