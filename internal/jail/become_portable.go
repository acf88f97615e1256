//go:build unix && !linux

package jail

// grantCgroups has no note: Open says that caps need Linux.
func grantCgroups(int, int) []string { return nil }

func reclaimProc() error { return nil }
