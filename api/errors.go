// Package api holds the types and error codes that tabhutch puts on the wire.
package api

import (
	"errors"
	"fmt"
	"net/http"
)

// Code names a kind of failure. Codes are stable; details are not.
type Code string

// The codes, by the HTTP status that carries them.
const (
	BadRequest       Code = "bad_request"
	Unsupported      Code = "unsupported"
	KindUnsupported  Code = "kind_unsupported"
	HostUnsupported  Code = "host_unsupported"
	ProxyUnsupported Code = "proxy_unsupported"
	InvalidProxy     Code = "invalid_proxy"
	ProxyNotAllowed  Code = "proxy_not_allowed"

	Unauthorized Code = "unauthorized"
	Forbidden    Code = "forbidden"

	NotFound            Code = "not_found"
	UnknownProfileToken Code = "unknown_profile_token"
	UnknownResumeToken  Code = "unknown_resume_token"
	MethodNotAllowed    Code = "method_not_allowed"

	Conflict      Code = "conflict"
	QuotaExceeded Code = "quota_exceeded"

	JobTimeout   Code = "job_timeout"
	LimitReached Code = "limit_reached"

	// These three are browserserve's words.
	InvalidProfileBody Code = "invalid profile body"
	NoCapturedProfile  Code = "no captured profile for token"
	ProfilesAtCapacity Code = "profile store at capacity"

	Internal    Code = "internal"
	StoreFailed Code = "store_failed"
	PortClosed  Code = "port_closed"
	NodeLost    Code = "node_lost"
	PageFailed  Code = "page_failed"

	UnderPressure    Code = "pressure"
	ThreadLimit      Code = "thread_limit"
	QueueFull        Code = "queue_full"
	QueueTimeout     Code = "queue_timeout"
	Draining         Code = "draining"
	LaunchFailed     Code = "launch_failed"
	FleetUnavailable Code = "unavailable"
	SingleUseSpent   Code = "single_use_spent"
)

// Status is the HTTP status that carries c.
func (c Code) Status() int {
	switch c {
	case BadRequest, InvalidProfileBody, Unsupported, KindUnsupported, HostUnsupported, ProxyUnsupported, InvalidProxy, ProxyNotAllowed:
		return http.StatusBadRequest
	case Unauthorized:
		return http.StatusUnauthorized
	case Forbidden:
		return http.StatusForbidden
	case NotFound, NoCapturedProfile, UnknownProfileToken, UnknownResumeToken:
		return http.StatusNotFound
	case MethodNotAllowed:
		return http.StatusMethodNotAllowed
	case Conflict:
		return http.StatusConflict
	case QuotaExceeded:
		return http.StatusRequestEntityTooLarge
	case LimitReached, ProfilesAtCapacity:
		return http.StatusTooManyRequests
	case JobTimeout:
		return http.StatusRequestTimeout
	case PortClosed, PageFailed, NodeLost:
		return http.StatusBadGateway
	case UnderPressure, ThreadLimit, QueueFull, QueueTimeout, Draining, LaunchFailed, SingleUseSpent, FleetUnavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}

// Error is the body of every refusal. Detail says what happened and what to do.
type Error struct {
	Code   Code   `json:"error"`
	Detail string `json:"detail"`
}

// Errorf makes an Error.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Detail: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Detail }

// CodeOf gives the code of the *Error that err is or wraps. It is empty if there is none.
func CodeOf(err error) Code {
	if refusal, is := errors.AsType[*Error](err); is {
		return refusal.Code
	}
	return ""
}
