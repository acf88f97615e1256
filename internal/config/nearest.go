package config

import (
	"math"
	"strings"
)

// nearest picks the path in known that path was most likely meant to be.
// Last parts are compared too, to find a right key at the wrong depth.
func nearest(path string, known []string) string {
	best, least := "", math.MaxInt
	for _, candidate := range known {
		whole := distance(fold(path), fold(candidate))
		last := distance(fold(lastPart(path)), fold(lastPart(candidate)))
		// A tie goes to the whole path, which has the right section too.
		if score := min(2*whole, 2*last+1); score < least {
			best, least = candidate, score
		}
	}
	return best
}

func lastPart(path string) string { return path[strings.LastIndex(path, ".")+1:] }

// fold makes camelCase, snake_case, kebab-case and variables' names compare equal.
func fold(name string) string {
	return strings.ToLower(strings.NewReplacer("_", "", "-", "", ".", "").Replace(name))
}

// distance counts edits, with a swap of neighbours as one: prot is nearer to port than to proxy.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d[i][j] = min(d[i][j], 1+d[i-2][j-2])
				}
			}
		}
	}
	return d[len(a)][len(b)]
}
