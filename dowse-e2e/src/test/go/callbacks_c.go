// The C side of callbacks.go. A file that exports functions cannot define any in C.
package main

// #include <unistd.h>
// void inGo(int depth);
// volatile int sink;
// void in_c(int depth) { if (depth < 2) inGo(depth); else sink = getppid(); sink++; }
import "C"
