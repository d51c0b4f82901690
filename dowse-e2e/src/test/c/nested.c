// Calls inside calls: one tree that is over at once, and one whose root outlasts its children by seconds.
#include "truth.h"
#include <unistd.h>

WHOLE long leaf(const char *secret)
{
    return opaque(access(secret, F_OK));
}

WHOLE long branch(long leaves)
{
    while (leaves--)
        leaf("hunter2");
    return opaque(0);
}

WHOLE long root(long waits)
{
    branch(1);
    branch(2);
    if (waits)
        WAIT_FOR_TEST();
    return opaque(branch(3));
}

int main(void)
{
    root(0);
    return root(1);
}
