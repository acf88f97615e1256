//go:build linux

package criu

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tabhutch/tabhutch/internal/jail"
)

// inspect looks over processes that have been dumped, and are still stopped. It finds their seeds, or why the dump is not to be used.
func inspect(members []jail.Member, executable string) (map[int][]Span, error) {
	if len(members) == 0 {
		return nil, errors.New("the browser has gone")
	}
	spans, faults := make([][]Span, len(members)), make([]error, len(members))
	var all sync.WaitGroup
	for i, member := range members {
		all.Go(func() {
			proc := fmt.Sprint("/proc/", member.Host)
			running, _ := os.Readlink(proc + "/exe") // a zombie has none
			if faults[i] = checkFiles(proc, members); faults[i] == nil && running == executable {
				spans[i], faults[i] = findSeeds(proc)
			}
		})
	}
	all.Wait()
	seeds := map[int][]Span{}
	for i, member := range members {
		if faults[i] != nil {
			return nil, faults[i]
		}
		seeds[member.Inner] = spans[i]
	}
	return seeds, nil
}

func checkFiles(proc string, members []jail.Member) error {
	open, err := os.ReadDir(proc + "/fd")
	for _, fd := range open {
		target, _ := os.Readlink(proc + "/fd/" + fd.Name()) // a command may have let it run on
		if rest, inProc := strings.CutPrefix(target, "/proc/"); inProc {
			// In the next jail, that pid may be root's.
			first, _, _ := strings.Cut(rest, "/")
			if pid, err := strconv.Atoi(first); err == nil && !slices.ContainsFunc(members, func(m jail.Member) bool { return m.Inner == pid }) {
				return errors.New("the browser has a file open of a process that is not its own")
			}
		} else if strings.HasPrefix(target, "socket:") {
			// Such a dump succeeds, and does not restore.
			info, _ := os.ReadFile(proc + "/fdinfo/" + fd.Name())
			if _, count, has := bytes.Cut(info, []byte("scm_fds: ")); has && !bytes.HasPrefix(count, []byte("0")) {
				return errors.New("a descriptor was on its way between two processes")
			}
		}
	}
	return err
}

// findSeeds finds the page by which BoringSSL tells that its process has been forked.
func findSeeds(proc string) (spans []Span, err error) {
	file, err := os.Open(proc + "/smaps")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var mapping []byte
	lines := bufio.NewScanner(bufio.NewReaderSize(file, 64<<10))
	for first := true; lines.Scan(); {
		if first {
			mapping = append(mapping[:0], lines.Bytes()...)
		}
		if first = bytes.HasPrefix(lines.Bytes(), []byte("VmFlags:")); first && bytes.Contains(lines.Bytes(), []byte(" wf")) {
			var start, end int64
			if _, err := fmt.Sscanf(string(mapping), "%x-%x", &start, &end); err != nil || end-start > 1<<20 {
				return nil, errors.New("a process has memory that cannot be wiped for a branch")
			}
			spans = append(spans, Span{start, end - start})
		}
	}
	if spans == nil && lines.Err() == nil {
		return nil, errors.New("a process has no page by which its random numbers can be seeded afresh")
	}
	return spans, lines.Err()
}

// wipeSeeds does to restored processes what a fork would. Otherwise every branch would make the same keys.
func wipeSeeds(members []jail.Member, seeds map[int][]Span) error {
	if len(members) != len(seeds) {
		return fmt.Errorf("%d processes came back, of %d", len(members), len(seeds))
	}
	for _, member := range members {
		for _, span := range seeds[member.Inner] {
			memory, err := os.OpenFile(fmt.Sprint("/proc/", member.Host, "/mem"), os.O_WRONLY, 0)
			if err != nil {
				return err
			}
			_, err = memory.WriteAt(make([]byte, span.Length), span.Start)
			if err := errors.Join(err, memory.Close()); err != nil {
				return fmt.Errorf("seed a process afresh: %w", err)
			}
		}
	}
	return nil
}
