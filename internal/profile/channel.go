//go:build unix

package profile

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"sync"
	"time"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/checkpoint"
	"github.com/tabhutch/tabhutch/internal/portable"
	"github.com/tabhutch/tabhutch/internal/project"
	"github.com/tabhutch/tabhutch/internal/vault"
)

const (
	// TokenLife starts again at the upload, at each connection and at the capture.
	TokenLife = 120 * time.Second
	maxTokens = 256
)

// Channel is browserserve's: a profile is dropped off, one session writes it, and it is picked up once.
// Tokens are in memory, and end with the server.
type Channel struct {
	vault *vault.Vault
	// tag starts each token.
	tag string

	mu      sync.Mutex
	parcels map[[sha256.Size]byte]*Parcel
}

// NewChannel makes a Channel.
func NewChannel(v *vault.Vault, tag string) *Channel {
	return &Channel{vault: v, tag: tag, parcels: map[[sha256.Size]byte]*Parcel{}}
}

type stage int

const (
	waiting stage = iota
	running
	captured
	// spent is kept for a while, for readers that have yet to open its blobs.
	spent
)

// Parcel is the profile behind one token. Its Channel's mutex guards it.
type Parcel struct {
	channel    *Channel
	account    *project.Account
	owner      string
	stage      stage
	checkpoint checkpoint.Checkpoint
	// blobs are all that it has had.
	blobs  []vault.Blob
	expiry *time.Timer
}

// DropOff stores browserserve's payload, and returns its token.
func (c *Channel) DropOff(ctx context.Context, account *project.Account, body io.Reader) (string, error) {
	random := make([]byte, 32)
	_, _ = rand.Read(random) // it never fails
	token := c.tag + base64.RawURLEncoding.EncodeToString(random)[len(c.tag):]
	key, p := sha256.Sum256([]byte(token)), &Parcel{channel: c, account: account, owner: "token/" + rand.Text(), stage: running}
	if !c.reserve(key, p) {
		return "", api.Errorf(api.ProfilesAtCapacity, "%d profile tokens are outstanding; retry when some have been picked up or have expired", maxTokens)
	}
	var parsed portable.Import
	var stored checkpoint.Checkpoint
	text, err := checkpoint.ReadText(body)
	if err == nil {
		parsed, err = portable.ParseBrowserserve(text)
	}
	if err == nil {
		stored, err = checkpoint.ImportParsed(ctx, c.vault, parsed)
	}
	if err != nil {
		p.move(spent, nil)
		return "", err
	}
	p.move(waiting, &stored)
	return token, nil
}

func (c *Channel) reserve(key [sha256.Size]byte, p *Parcel) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	outstanding := 0
	for _, other := range c.parcels {
		if other.stage != spent && other.account == p.account {
			outstanding++
		}
	}
	if outstanding >= maxTokens {
		return false
	}
	c.parcels[key] = p
	p.expiry = time.AfterFunc(TokenLife, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if p.stage != running {
			delete(c.parcels, key)
			c.vault.Remove(p.blobs...)
			p.account.Keep(p.owner, 0)
		}
	})
	return true
}

// move changes a parcel's stage, and its content unless that is nil.
func (p *Parcel) move(to stage, content *checkpoint.Checkpoint) {
	p.channel.mu.Lock()
	defer p.channel.mu.Unlock()
	if content != nil {
		p.checkpoint, p.blobs = *content, append(p.blobs, content.Blobs()...)
		p.account.Keep(p.owner, content.Bytes())
	}
	p.stage = to
	p.expiry.Reset(TokenLife)
}

// take moves the parcel of a token on, if it is at a stage.
func (c *Channel) take(account *project.Account, token string, from, to stage) (*Parcel, checkpoint.Checkpoint) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.parcels[sha256.Sum256([]byte(token))]
	if p == nil || p.account != account || p.stage != from {
		return nil, checkpoint.Checkpoint{}
	}
	p.stage = to
	p.expiry.Reset(TokenLife)
	return p, p.checkpoint
}

// Claim returns what a session starts from. A writer uses the token up, and must end with Captured, Lost or Unused.
func (c *Channel) Claim(account *project.Account, token string, readOnly bool) (*Parcel, checkpoint.Checkpoint, error) {
	p, from := c.take(account, token, waiting, map[bool]stage{true: waiting, false: running}[readOnly])
	if p == nil {
		return nil, from, api.Errorf(api.UnknownProfileToken, "no profile is waiting under that token: it is unknown, expired or used")
	}
	return p, from, nil
}

// Captured lets what the session left be picked up.
func (p *Parcel) Captured(c checkpoint.Checkpoint) { p.move(captured, &c) }

// Lost is for a session that could not be saved.
func (p *Parcel) Lost() { p.move(spent, nil) }

// Unused lets the token connect again.
func (p *Parcel) Unused() { p.move(waiting, nil) }

// PickUp returns what a session left, once.
func (c *Channel) PickUp(account *project.Account, token string) (checkpoint.Checkpoint, error) {
	p, left := c.take(account, token, captured, spent)
	if p == nil {
		return left, api.Errorf(api.NoCapturedProfile, "its session is still running, or the token is unknown, expired or picked up")
	}
	return left, nil
}

// Blobs are those that no record refers to, but that must not be collected.
func (c *Channel) Blobs() (blobs []vault.Blob) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.parcels {
		blobs = append(blobs, p.blobs...)
	}
	return blobs
}
