// Package must is for the set-up of tests, whose failure says nothing about
// tabhutch: it panics on an error.
package must

// Get returns the value of a call that has to succeed.
func Get[T any](value T, err error) T {
	Do(err)
	return value
}

// Do takes the error of a call that has to succeed.
func Do(err error) {
	if err != nil {
		panic(err)
	}
}
