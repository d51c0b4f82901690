// Shares its own name, and that of a static function, with right/twin.c.
#include "../places.h"

static WHOLE long twin(long n)
{
    ran("left", n); // line left: n
    return opaque(n + 1000);
}

void run_left(void)
{
    for (long n = 0; n < 2; n++)
        RETURNED("twin", n, twin(n));
}
