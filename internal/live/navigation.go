package live

import (
	"context"
	"errors"
	"strings"

	"github.com/tabhutch/tabhutch/internal/cdp"
	"github.com/tabhutch/tabhutch/internal/policy"
)

// navigate fails with the reason, since the headless shell has no page that gives it.
func (c *cast) navigate(ctx context.Context, session, address string) error {
	target, isWeb := policy.TargetOf(address)
	if !isWeb && address != blank {
		return errors.New("give an address that starts with http:// or https://")
	}
	var outcome struct {
		Error string `json:"errorText"`
	}
	if err := c.attachment.Call(ctx, session, "Page.navigate", params{"url": address}, &outcome); err != nil || outcome.Error == "" || strings.HasSuffix(outcome.Error, "ABORTED") {
		return err
	}
	if failure := c.Gates.Network.Failure(target); failure != nil && strings.Contains(outcome.Error, "SOCKS") {
		return failure
	}
	return errors.New(outcome.Error)
}

func (c *cast) travel(ctx context.Context, session string, by int) error {
	var history cdp.History
	if err := c.attachment.Call(ctx, session, "Page.getNavigationHistory", nil, &history); err != nil {
		return err
	}
	if entry, exists := history.Step(by); exists {
		return c.attachment.Call(ctx, session, "Page.navigateToHistoryEntry", entry, nil)
	}
	return nil
}
