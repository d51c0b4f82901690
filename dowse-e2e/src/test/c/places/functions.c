// Functions that an optimiser copies, splits or renames. The comments name what gcc -O2 makes of each.
#include "places.h"

// Two inlined copies, and one of its own that is called through a pointer.
static inline __attribute__((always_inline)) long copied(long n)
{
    ran("copying", n);
    return n * 3 + 1;
}

// scaled.constprop.0
static __attribute__((noinline)) long scaled(long n, long factor)
{
    return opaque(n) * factor + opaque(factor);
}

// measured.isra.0
static __attribute__((noinline)) long measured(long n, const struct request *req)
{
    return n + req->len;
}

// guarded.part.0 holds all but the test, which stays in guarded and is inlined into the direct callers.
long guarded(long n)
{
    if (__builtin_expect(n % 2 == 0, 1))
        return 0;
    ran("guarding", n);
    ran("guarding", n * n);
    ran("guarding", n * n * n);
    ran("guarding", n / 3);
    ran("guarding", n / 5);
    ran("guarding", n / 7);
    ran("guarding", n / 11);
    ran("guarding", n / 13);
    return opaque(n + 100);
}

// The loop jumps back to the function's first instruction.
WHOLE long drain(long n, volatile long *left)
{
    while (--*left > 0) {
    }
    return n + 7;
}

void run_functions(void)
{
    long (*volatile copied_pointer)(long) = copied;
    long (*volatile guarded_pointer)(long) = guarded;
    for (long n = 1; n <= opaque(4); n++) {
        struct request req = {.len = opaque(n * 10)};
        volatile long left = 5;
        RETURNED("copied", n, copied(n));
        RETURNED("copied", n + 10, copied(n + 10));
        RETURNED("copied", n + 20, copied_pointer(n + 20));
        RETURNED("scaled", n, scaled(n, 7));
        RETURNED("scaled", -n, scaled(-n, 7));
        RETURNED("measured", n, measured(n, &req));
        RETURNED("guarded", n, guarded(n));
        RETURNED("guarded", n + 10, guarded(n + 10));
        RETURNED("guarded", n + 20, guarded_pointer(n + 20));
        RETURNED("drain", n, drain(n, &left));
    }
}
