//go:build unix

package jail

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
)

// users hands out uids that no account has, one to each tree.
type users struct {
	first, count int

	mu sync.Mutex
	// taken counts the trees of each. Branches share their source's.
	taken map[int]int
}

// newUsers picks from a range far above accounts, subordinate ids and systemd's
// ranges. A container that maps only 16 bits gets the top of those instead.
func newUsers() *users {
	u := &users{first: 0x7800_0000, count: 1 << 24, taken: map[int]int{}}
	mapping, _ := os.ReadFile("/proc/self/uid_map") // without one, every uid exists
	if len(mapping) > 0 && !covers(string(mapping), u.first, u.count) {
		u.first, u.count = 61184, 4336
	}
	return u
}

func covers(uidMap string, first, count int) bool {
	for line := range strings.Lines(uidMap) {
		var inner, outer, length int64
		if _, err := fmt.Sscan(line, &inner, &outer, &length); err == nil && inner <= int64(first) && int64(first+count) <= inner+length {
			return true
		}
	}
	return false
}

// take gives the uid that is wanted, or if that is 0 a free one. It starts at random, so that servers on one host rarely meet.
func (u *users) take(wanted int) (int, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if wanted != 0 {
		u.taken[wanted]++
		return wanted, nil
	}
	start := rand.IntN(u.count)
	for i := range u.count {
		if uid := u.first + (start+i)%u.count; u.taken[uid] == 0 {
			u.taken[uid]++
			return uid, nil
		}
	}
	return 0, fmt.Errorf("all %d uids are in use", u.count)
}

func (u *users) release(uid int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.taken[uid]--; u.taken[uid] <= 0 {
		delete(u.taken, uid)
	}
}
