//go:build unix

package jail

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"
	"syscall"
)

// Become gives up root for good, on every thread, for an account as LookupAccount
// reads it. If options allow cgroups, it first gets some beneath the server's own, so that a
// later Open can still cap trees; the notes say which could not be had. It does
// nothing if the process is already that user. After an error, the caller must exit.
func Become(account string, options Options) (notes []string, err error) {
	uid, gid, err := LookupAccount(account)
	switch self := os.Geteuid(); {
	case err != nil:
		return nil, err
	case self == uid:
		return nil, nil
	case self != 0:
		return nil, fmt.Errorf("only root can become %q, and the server runs as uid %d; start it as root or as that user", account, self)
	}
	if options.Cgroups {
		notes = grantCgroups(uid, gid)
	}
	if err := dropRoot(uid, gid); err != nil {
		return notes, fmt.Errorf("become %q: %w", account, err)
	}
	return notes, nil
}

func dropRoot(uid, gid int) error {
	if err := syscall.Setgroups(nil); err != nil {
		return fmt.Errorf("drop supplementary groups: %w", err)
	}
	if err := syscall.Setgid(gid); err != nil {
		return fmt.Errorf("set the gid: %w", err)
	}
	if err := syscall.Setuid(uid); err != nil {
		return fmt.Errorf("set the uid: %w", err)
	}
	// A supervisor's securebits can make capabilities outlast the change.
	if syscall.Setuid(0) == nil {
		return errors.New("the process could take root back; start it without the no-setuid-fixup secure bit")
	}
	return reclaimProc()
}

// LookupAccount resolves USER or USER:GROUP, each a name or a number. The group
// is by default the user's own, so a uid with no account needs one. Root is refused.
func LookupAccount(account string) (uid, gid int, err error) {
	name, group, hasGroup := strings.Cut(account, ":")
	if name == "" || hasGroup && group == "" {
		return 0, 0, fmt.Errorf("%q is not USER or USER:GROUP", account)
	}
	if !isID(name) || !hasGroup {
		found, err := lookupUser(name)
		if err != nil {
			return 0, 0, err
		}
		name = found.Uid
		if !hasGroup {
			group = found.Gid
		}
	}
	if hasGroup && !isID(group) {
		found, err := user.LookupGroup(group)
		if err != nil {
			return 0, 0, fmt.Errorf("look up group %q: %w", group, err)
		}
		group = found.Gid
	}
	uid, uidErr := strconv.Atoi(name)
	gid, gidErr := strconv.Atoi(group)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return 0, 0, fmt.Errorf("read the ids of %q: %w", account, err)
	}
	if uid == 0 {
		return 0, 0, fmt.Errorf("%q is root; name an unprivileged user", account)
	}
	return uid, gid, nil
}

func lookupUser(name string) (*user.User, error) {
	lookup, advice := user.Lookup, ""
	if isID(name) {
		lookup, advice = user.LookupId, "; give a uid that has no account as UID:GID"
	}
	found, err := lookup(name)
	if err != nil {
		return nil, fmt.Errorf("look up user %q: %w%s", name, err, advice)
	}
	return found, nil
}

// isID leaves out numbers that the kernel would wrap to root, or read as "no change".
func isID(text string) bool {
	_, err := strconv.ParseUint(text, 10, 31)
	return err == nil
}
