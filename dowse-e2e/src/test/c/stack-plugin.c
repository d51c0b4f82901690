// A library whose builds differ in the name of one function and the size of its frame.
#include "truth.h"
#include <unistd.h>

WHOLE static long NAME(void)
{
    volatile char space[FRAME];
    space[0] = 0;
    return getppid() + space[0];
}

long enter(void)
{
    return opaque(NAME());
}
