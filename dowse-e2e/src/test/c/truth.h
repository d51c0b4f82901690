// How a fixture tells a test what really happened: one line of output for each event that a probe should see.
#pragma once
#include <stdio.h>
#include <stdlib.h>

// A function that stays one function with the standard calling convention, at any level of optimisation.
#ifdef __clang__
#define WHOLE __attribute__((noinline))
#else
#define WHOLE __attribute__((noipa))
#endif

// Hides a value from the optimiser. After a call, it also keeps the call from becoming a jump or a loop.
static inline __attribute__((always_inline, artificial)) long opaque(long value)
{
    __asm__ volatile("" : "+r"(value));
    return value;
}

// A call of the function with the argument n has returned the result.
#define RETURNED(function, n, result) printf("%s %ld %ld\n", function, (long)(n), (long)(result))

// A call of the function with the argument n will never return.
#define ABANDONED(function, n) printf("%s %ld abandoned\n", function, (long)(n))

// Prints "ready" and reads a line, so that a test can attach.
#define WAIT_FOR_TEST() (puts("ready") < 0 || fflush(stdout) || getchar() == EOF ? exit(9) : (void)0)
