//go:build !linux

package host

import "runtime"

// Meter reads the load. Outside Linux it knows only the number of CPUs.
type Meter struct{}

// NewMeter makes a Meter.
func NewMeter(string) (*Meter, error) { return &Meter{}, nil }

// Read takes a reading.
func (*Meter) Read() (Load, error) { return Load{CPUs: float64(runtime.NumCPU())}, nil }
