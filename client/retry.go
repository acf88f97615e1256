package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// longestPause is the most that is waited. A server that asks for more gets no retry.
const longestPause = time.Minute

// Do sends a request with the token, again where that is safe. An answer of 300 or more is an error. The caller closes the body.
func (c *Client) Do(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	for attempt := 0; ; attempt++ {
		answer, err := c.once(request)
		if err == nil && answer.StatusCode < http.StatusMultipleChoices {
			return answer, nil
		} else if err == nil {
			err = refusalIn(answer, request.URL.Host)
		}
		backoff := min(100*time.Millisecond<<min(attempt, 6), 5*time.Second)
		pause := retryAfter(answer) + backoff + rand.N(backoff/4)
		deadline, bounded := ctx.Deadline()
		if attempt >= c.Retries || pause > longestPause || bounded && time.Until(deadline) < pause || !repeatable(request, answer, err) || !rewind(request) {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, errors.Join(err, ctx.Err())
		case <-time.After(pause):
		}
	}
}

func (c *Client) once(request *http.Request) (*http.Response, error) {
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	answer, err := c.HTTP.Do(request)
	if err != nil {
		// The outer error repeats the URL, which may hold secrets.
		return nil, fmt.Errorf("reach %s: %w", request.URL.Host, errors.Unwrap(err))
	}
	return answer, nil
}

// refusalIn closes the answer's body.
func refusalIn(answer *http.Response, host string) error {
	defer answer.Body.Close()
	refusal := new(api.Error)
	if json.NewDecoder(io.LimitReader(answer.Body, 1<<20)).Decode(refusal) != nil || refusal.Code == "" {
		return fmt.Errorf("%s answered %s", host, answer.Status)
	}
	return refusal
}

// repeatable says that a request has had no effect, and may do better later. answer is nil if none came.
func repeatable(request *http.Request, answer *http.Response, err error) bool {
	if answer == nil {
		failure := new(net.OpError)
		return request.Context().Err() == nil && (request.Method == http.MethodGet || errors.As(err, &failure) && failure.Op == "dial")
	}
	if answer.StatusCode != http.StatusTooManyRequests && answer.StatusCode != http.StatusServiceUnavailable {
		return false
	}
	code, path := api.CodeOf(err), request.URL.Path
	// The server refuses with these before it begins anything.
	notAdmitted := slices.Contains([]api.Code{api.UnderPressure, api.ThreadLimit, api.QueueFull, api.QueueTimeout, api.LaunchFailed}, code)
	// These are also what a session that ends beneath a request gives.
	cutShort := code == api.Draining || code == api.LimitReached
	worksPages := strings.HasSuffix(path, "/actions") || strings.HasSuffix(path, "/exec") || !strings.Contains(path, "/v1/")
	return request.Method == http.MethodGet || notAdmitted || cutShort && !worksPages
}

// rewind fails for a body that can be read only once.
func rewind(request *http.Request) bool {
	if request.GetBody == nil {
		return request.Body == nil
	}
	body, err := request.GetBody()
	request.Body = body
	return err == nil
}

func retryAfter(answer *http.Response) time.Duration {
	if answer == nil {
		return 0
	}
	asked := answer.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(asked, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	when, _ := http.ParseTime(asked) // one that cannot be read is long past
	return max(time.Until(when), 0)
}
