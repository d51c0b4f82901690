// Calls the vDSO on a thread whose own stack is in Go's heap, as it is without cgo on every thread but the first.
package main

import (
	"runtime"
	"time"
)

func init() {
	runtime.LockOSThread()
}

//go:noinline
func clock() {
	for i := 0; i < 5000000; i++ {
		time.Now()
	}
}

func main() {
	done := make(chan bool)
	go func() {
		clock()
		done <- true
	}()
	<-done
}
