// Lines to probe. A marker names its line and lists integer expressions that can be read there.
#include "places.h"

long visits;
static int weights[4] = {3, -1, 4, -5};

static inline __attribute__((always_inline)) long weigh(long amount, int slot)
{
    long weighed = amount * weights[slot];
    ran("inlined", weighed); // line inlined: weighed, amount, slot
    return weighed + 1;
}

WHOLE long walk(struct request *req, int depth)
{
    long total = opaque(depth);
    // line empty:
    for (int i = 0; i < req->len; i++) {
        total += opaque(i) * req->id;
        ran("loop", total); // line loop: total, i, depth, req->len, req->origin.y
        if (i % 3 == 1) {
            long total = opaque(-i);
            ran("shadow", total); // line shadow: total, i
            visits += total;
        }
    }
    ran("after", total); // line after: total, depth, visits, weights[3], req->delta, req->ports[2]
    return opaque(total);
}

// The inlined copies cut the marked line's code into several pieces.
WHOLE long combine(long a, long b)
{
    ran("pieces", (weigh(a, 0), weigh(b, 1), a)); // line pieces: a, b
    return weigh(a + b, 3);
}

WHOLE long recurse(int level)
{
    static int entries;
    long below = level ? recurse(level - 1) : 100;
    entries++;
    ran("recursive", below); // line recursive: below, level, entries
    return opaque(below + level + entries);
}

// When optimised, these are a constant, a value computed from another, and a value that is gone.
WHOLE long fold(long seed)
{
    int constant = -42;
    long derived = seed * 4 + 1;
    long gone = opaque(seed + 9);
    ran("early", gone); // line early: gone, seed, constant, derived
    ran("late", seed);  // line late: seed, constant, derived, gone
    return opaque(seed) + (constant + derived) * 0;
}

// An optimiser keeps the fields in separate registers, and the array in the frame.
WHOLE long scatter(int x, int y)
{
    struct point corner = {opaque(x), opaque(y)};
    volatile short frame[3] = {x, -y, 7};
    unsigned char narrow = opaque(x + 250);
    ran("scattered", corner.x); // line scattered: corner.x, corner.y, frame[1], narrow
    return opaque(corner.x * corner.y + frame[2] + narrow);
}

WHOLE void branch(int n)
{
    if (n % 4 == 0)
        ran("rare", n); // line rare: n
    else
        visits++;
    if (n > 1000)
        ran("never", n); // line never: n
    opaque(n);
}

void run_lines(void)
{
    struct request req = {.id = 3, .origin = {10, -20}, .delta = -7, .ports = {80, 443, -1}};
    for (int round = 0; round < opaque(3); round++) {
        req.len = 2 + 3 * round;
        walk(&req, round);
        combine(round + 1, 10 * round - 4);
        fold(round - 1);
        scatter(round + 4, -round - 9);
    }
    recurse(opaque(5));
    for (int n = 0; n < opaque(10); n++)
        branch(n);
}
