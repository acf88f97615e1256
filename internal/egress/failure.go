package egress

import (
	"context"
	"errors"
	"os"
	"syscall"

	"github.com/tabhutch/tabhutch/internal/policy"
)

// Failure is why a connection was not made, in Chromium's own terms. Chromium
// itself sees only that its SOCKS proxy said no.
type Failure struct {
	Code string
	// Detail is set where plain Chromium would have had no such failure, or would not have said enough.
	Detail string
	// Refusal is set if the policy stopped it.
	Refusal *policy.Refusal

	// wantsPassword says that an upstream did, and had none or the wrong one.
	wantsPassword bool
}

func (f *Failure) Error() string {
	if f.Detail == "" {
		return "net::" + f.Code
	}
	return "net::" + f.Code + " (tabhutch: " + f.Detail + ")"
}

func failureOf(err error) *Failure {
	var failure *Failure
	var refusal *policy.Refusal
	switch {
	case errors.As(err, &failure):
		return failure
	case errors.As(err, &refusal):
		return &Failure{Code: "ERR_BLOCKED_BY_ADMINISTRATOR", Detail: refusal.Reason, Refusal: refusal}
	case errors.Is(err, syscall.ECONNREFUSED):
		return &Failure{Code: "ERR_CONNECTION_REFUSED"}
	case errors.Is(err, syscall.ECONNRESET):
		return &Failure{Code: "ERR_CONNECTION_RESET"}
	case errors.Is(err, syscall.ENETUNREACH), errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.EADDRNOTAVAIL):
		return &Failure{Code: "ERR_ADDRESS_UNREACHABLE"}
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, syscall.ETIMEDOUT):
		return &Failure{Code: "ERR_CONNECTION_TIMED_OUT"}
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
		return &Failure{Code: "ERR_INSUFFICIENT_RESOURCES", Detail: "the server is out of descriptors"}
	default:
		return &Failure{Code: "ERR_CONNECTION_FAILED"}
	}
}
