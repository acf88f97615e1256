// Package host measures the machine, or the container, that the server runs in.
package host

import "time"

// Usage is how much of a bounded resource is taken. Max is 0 when no bound is known.
type Usage struct {
	Used, Max int64
}

// Percent is the share taken.
func (u Usage) Percent() float64 {
	if u.Max == 0 {
		return 0
	}
	return 100 * float64(u.Used) / float64(u.Max)
}

// Free is what is left.
func (u Usage) Free() int64 { return max(0, u.Max-u.Used) }

// tighter joins a limit to the bound so far: the lower Max, with the lesser Free.
// Max sizes the pool, so it must not follow whichever is fuller at the moment.
func tighter(bound, limit Usage) Usage {
	if bound.Max == 0 {
		return limit
	}
	lower := min(bound.Max, limit.Max)
	return Usage{Used: lower - min(bound.Free(), limit.Free()), Max: lower}
}

// Load is one reading. Each resource is that of the tightest limit on this
// process: the machine's, any enclosing cgroup's, or its user's.
type Load struct {
	CPUs float64
	// CPUModel is empty where the system does not say.
	CPUModel string
	// CPUPercent covers the time since the reading before.
	CPUPercent float64
	// Memory is in bytes, and leaves out file cache that can be dropped.
	Memory  Usage
	Threads Usage
}

// Footprint is what a process tree takes.
type Footprint struct {
	// MemoryBytes is resident memory that no file backs. Pages shared after a
	// fork count for each process, so it errs high.
	MemoryBytes int64
	Threads     int64
	CPU         time.Duration
}
