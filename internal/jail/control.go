//go:build unix

package jail

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"syscall"
)

// What a server and an init say to each other: a plan, a report of the start
// with the descriptors that it hands over, and a report of the program's exit.

// plan is what the server tells an init to do.
type plan struct {
	Argv, Env []string
	Files     int
	// Dir is the tree's folder on the host.
	Dir string
	// UID is 0 to keep the init's own.
	UID                  int
	Namespaces, Landlock bool
	ReadPaths            []string
	// SharedDir holds Shared, the folders that every tree finds in its own.
	SharedDir    string
	Shared       []shared
	ScratchBytes int64
	// ExitPort is the one port that leads out of the tree.
	ExitPort uint16
	Cgroup   *cgroup
}

type report struct {
	Pid   int
	Error string
	// Note is a shortcoming that did not stop the start.
	Note string
}

// maxHandover bounds the descriptors that come with a report.
const maxHandover = 4

// sendStart writes one byte to carry the descriptors, and then the report.
func sendStart(control *net.UnixConn, started report, handover []*os.File) error {
	var rights []byte
	var fds []int
	for _, file := range handover {
		fds = append(fds, int(file.Fd()))
		rights = syscall.UnixRights(fds...)
	}
	if _, _, err := control.WriteMsgUnix([]byte{0}, rights, nil); err != nil {
		return err
	}
	return json.NewEncoder(control).Encode(started)
}

func receiveStart(control *net.UnixConn, reports *json.Decoder) (started report, handover []*os.File, err error) {
	rights := make([]byte, syscall.CmsgSpace(4*maxHandover))
	_, n, _, _, err := control.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return started, nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:n])
	for _, message := range messages {
		fds, parseErr := syscall.ParseUnixRights(&message)
		err = errors.Join(err, parseErr)
		for _, fd := range fds {
			handover = append(handover, os.NewFile(uintptr(fd), "handover"))
		}
	}
	return started, handover, errors.Join(err, reports.Decode(&started))
}

func socketPair() (*net.UnixConn, *os.File, error) {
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
	ours, err := unixConn(fds[0])
	if err != nil {
		_ = theirs.Close()
		return nil, nil, err
	}
	return ours, theirs, nil
}

// unixConn takes over a socket's descriptor.
func unixConn(fd int) (*net.UnixConn, error) {
	file := os.NewFile(uintptr(fd), "control")
	defer file.Close()
	conn, err := net.FileConn(file)
	socket, _ := conn.(*net.UnixConn)
	return socket, err
}
