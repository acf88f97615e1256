//go:build unix

package jail

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"syscall"
	"time"

	"github.com/tabhutch/tabhutch/api"
)

// What a server and an init say to each other. On the control socket: a plan,
// and a report that the jail is built. After that the server sends only
// descriptors: a new socket for each request, with the files that go with it.
// The init answers there with a report, and for a program with another at its exit.

// plan is what the server tells an init to build.
type plan struct {
	// Dir is the tree's folder on the host.
	Dir string
	// UID is 0 to keep the init's own.
	UID                  int
	Namespaces, Landlock bool
	ReadPaths            []string
	// Trial says that no program will run, so the init checks what one would need.
	Trial    bool
	Dumpable bool
	// SharedDir holds Shared, the folders that every tree finds in its own.
	SharedDir    string
	Shared       []shared
	ScratchBytes int64
	// ExitPort is the one port that leads out of the tree.
	ExitPort uint16
	Cgroup   *cgroup
}

// request is for a connection to Port or to the Screen if one of those is set, and otherwise to run a program.
type request struct {
	Port   uint16
	Screen bool

	// First is the tree's own program. Adopt is its pid, if it is there already.
	First bool
	Adopt int
	// Root is nil but for a tool.
	Root *Privileges

	Argv, Env []string
	// Dir is relative to the tree's folder.
	Dir string
	// Terminal gives the program a new terminal, whose other end is handed over.
	Terminal *api.Terminal
	// Detach lets the program outlive the request.
	Detach bool
}

// Privileges say how a tool runs.
type Privileges struct {
	// Capped puts it under the tree's caps, and so what it starts too.
	Capped bool
	// AsUser gives it the tree's user as its real one, which lets it read that user's limits without CAP_SYS_RESOURCE.
	AsUser bool
}

type report struct {
	Pid   int
	Error string
	// Note is a shortcoming that did not stop the start.
	Note string
	// Status is how a program ended.
	Status syscall.WaitStatus
}

// maxHandover bounds the descriptors that come with a message.
const maxHandover = 12

// channel is one end of a socket between a server and an init.
type channel struct {
	*net.UnixConn
	in *json.Decoder
}

// sendFiles writes one byte to carry descriptors. It leaves their blocking mode as it is.
func (c *channel) sendFiles(files ...*os.File) error {
	var rights []byte
	var fds []int
	for _, file := range files {
		fds = append(fds, int(file.Fd()))
		rights = syscall.UnixRights(fds...)
	}
	_, _, err := c.WriteMsgUnix([]byte{0}, rights, nil)
	runtime.KeepAlive(files)
	return err
}

func (c *channel) receiveFiles() (files []*os.File, err error) {
	rights := make([]byte, syscall.CmsgSpace(4*maxHandover))
	_, n, _, _, err := c.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:n])
	for _, message := range messages {
		fds, parseErr := syscall.ParseUnixRights(&message)
		err = errors.Join(err, parseErr)
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "handover"))
		}
	}
	return files, err
}

// say writes a value with nothing after it, so that no byte of it is left to be read.
func (c *channel) say(value any) error {
	text, err := json.Marshal(value)
	if err == nil {
		_, err = c.Write(text)
	}
	return err
}

// answer is the init's first report on a channel. It closes the files that it hands over.
func (c *channel) answer(outcome report, handover []*os.File, err error) {
	defer closeFiles(handover)
	if err != nil {
		outcome.Error, handover = err.Error(), nil
	}
	if c.sendFiles(handover...) == nil {
		_ = c.say(outcome) // a server that has gone closes the control socket
	}
}

// ask sends a plan or a request, and waits for the answer.
func (c *channel) ask(ctx context.Context, question any) (outcome report, handover []*os.File, err error) {
	stop := context.AfterFunc(ctx, func() { _ = c.SetDeadline(time.Now()) })
	if err = c.say(question); err == nil {
		handover, err = c.receiveFiles()
	}
	if err == nil {
		err = c.in.Decode(&outcome)
	}
	switch {
	case !stop():
		err = context.Cause(ctx)
	case err != nil:
		err = fmt.Errorf("the jail's init did not answer: %w", err)
	case outcome.Error != "":
		err = &Refusal{outcome.Error}
	default:
		return outcome, handover, nil
	}
	closeFiles(handover)
	return outcome, nil, err
}

// Refusal is why a tree's init could not do what was asked.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }

func closeFiles(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

func socketPair() (*channel, *os.File, error) {
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	theirs := os.NewFile(uintptr(fds[1]), "control")
	ours, err := channelOf(os.NewFile(uintptr(fds[0]), "control"))
	if err != nil {
		_ = theirs.Close()
		return nil, nil, err
	}
	return ours, theirs, nil
}

// channelOf takes over a socket.
func channelOf(file *os.File) (*channel, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	socket, _ := conn.(*net.UnixConn)
	return &channel{socket, json.NewDecoder(socket)}, err
}
