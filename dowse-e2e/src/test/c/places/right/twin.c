// Shares its own name, and that of a static function, with left/twin.c.
#include "../places.h"

static WHOLE long twin(long n)
{
    ran("right", n); // line right: n
    return opaque(n * 2);
}

void run_right(void)
{
    for (long n = 5; n < 8; n++)
        RETURNED("twin", n, twin(n));
}
