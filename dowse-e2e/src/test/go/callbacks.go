// Go calls C, which calls back, twice over. Each callback makes a syscall in Go, and the innermost one in C too.
package main

// void in_c(int depth);
import "C"
import "syscall"

//export inGo
func inGo(depth C.int) {
	syscall.Getppid()
	C.in_c(depth + 1)
}

func main() {
	C.in_c(0)
}
