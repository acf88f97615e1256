package live

import (
	"context"
	"fmt"
	"sync"

	"github.com/tabhutch/tabhutch/internal/cdp"
)

// Conn carries a viewer's messages. It gets JPEG frames and JSON, and sends JSON.
type Conn interface {
	Read() ([]byte, error)
	Write(messages [][]byte) error
}

// window is how many frames may be on their way to a viewer, so that what it sees is never far behind.
const window = 3

// maxWatchers bounds a session's, though those who only watch cannot keep out those in control.
const maxWatchers = 200

// viewer is one connection. The hub's mutex guards it.
type viewer struct {
	*Hub
	conn    Conn
	control bool
	// unseen counts the frames that it has yet to acknowledge.
	unseen int
	// refusal is why its last request failed, until it has been told.
	refusal string
}

// Serve shows the session to a viewer until ctx ends or the connection does. It takes input only with control.
// The caller then closes the connection, and waits.
func (h *Hub) Serve(ctx context.Context, conn Conn, control bool) (wait func(), err error) {
	v := &viewer{Hub: h, conn: conn, control: control}
	var further *int
	if control {
		further = &h.controllers
	}
	defer h.join(further)()
	h.mu.Lock()
	crowded := h.watchers > maxWatchers && !control || h.controllers > maxWatchers
	if h.mu.Unlock(); crowded {
		return func() {}, fmt.Errorf("the session has %d viewers already", maxWatchers)
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	var workers sync.WaitGroup
	hands := newHands(v)
	workers.Go(func() { end(v.read(ctx, hands)) })
	workers.Go(func() { hands.run(ctx) })
	return workers.Wait, v.write(ctx)
}

func (v *viewer) write(ctx context.Context) error {
	for scenes, serial := -1, 0; ; {
		var messages [][]byte
		err := v.await(ctx, func() bool {
			if scenes != v.scenes || v.refusal != "" {
				scenes, messages = v.scenes, append(messages, v.shown())
			}
			if serial != v.frame.Serial && v.unseen < window {
				serial, v.unseen, messages = v.frame.Serial, v.unseen+1, append(messages, v.frame.JPEG)
			}
			return messages != nil
		})
		if err == nil {
			err = v.conn.Write(messages)
		}
		if err != nil {
			return err
		}
	}
}

func (v *viewer) shown() []byte {
	shown := struct {
		Scene
		Control bool   `json:"control"`
		Refusal string `json:"refusal,omitempty"`
	}{v.scene, v.control, v.refusal}
	if v.refusal = ""; !v.control {
		shown.Prompts = Prompts{}
	}
	return cdp.Marshal(shown)
}

func (v *viewer) read(ctx context.Context, hands *hands) error {
	for {
		text, err := v.conn.Read()
		if err != nil {
			return err
		}
		var said input
		switch err := cdp.Unmarshal(text, &said); {
		case err != nil:
			v.refuse(fmt.Errorf("a message must be a JSON object: %.100w", err))
		case said.Type == "seen":
			v.mu.Lock()
			if v.unseen = max(0, v.unseen-1); v.unseen == window-1 {
				v.stir()
			}
			v.mu.Unlock()
		case v.control:
			hands.take(ctx, said)
		}
	}
}

func (v *viewer) refuse(why error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.refusal = fmt.Sprintf("%.500v", why)
	v.stir()
}
