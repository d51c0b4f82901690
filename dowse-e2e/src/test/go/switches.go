// Calls the vDSO, the runtime's own stack and C, each from a function of its own.
package main

// #include <unistd.h>
// __attribute__((noinline)) int parent_in_c(void) { return getppid() + 1; }
import "C"
import "time"

var kept []byte

//go:noinline
func clock() {
	for i := 0; i < 5000000; i++ {
		time.Now()
	}
}

//go:noinline
func allocate() {
	kept = make([]byte, 256<<20)
}

//go:noinline
func foreign() {
	C.parent_in_c()
}

func main() {
	foreign()
	allocate()
	clock()
}
