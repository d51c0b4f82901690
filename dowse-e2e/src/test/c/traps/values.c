// Functions whose debug information, taken at its word, gives wrong values or counts.
#define WHOLE __attribute__((noinline))

volatile long sink;

// Clang describes these parameters, at the entry, as the first statement leaves them.
WHOLE int bump(int x)
{
    x += 5;
    sink = x * 7;
    return 1;
}

WHOLE int swap(int x, int y)
{
    int kept = x;
    x = y;
    y = kept;
    return x - y;
}

struct wide {
    _Alignas(32) long value;
};

WHOLE long aligned(long a, long b, long c, long d, long e, long f, long g, struct wide w, long last)
{
    return a + b + c + d + e + f + g + w.value + last;
}

WHOLE __attribute__((ms_abi)) long foreign(long a, long b)
{
    return a + b;
}

WHOLE int rows(int width, int table[][width])
{
    return table[1][1];
}

// GCC gives these two one copy of their code.
static WHOLE int one(int x)
{
    return x * 4 + sink;
}

static WHOLE int two(int x)
{
    return x * 4 + sink;
}

WHOLE int onward(int (*function)(int), int x)
{
    return function(x);
}

int main(int count, char **words)
{
    int table[2][3] = {{1, 2, 3}, {4, 5, 6}}, (*volatile pointer)(int) = bump;
    sink = bump(count) + swap(count, 2) + one(count) + two(count + 1) + foreign(count, 2) + rows(count + 2, table);
    sink = aligned(count, 2, 3, 4, 5, 6, 7, (struct wide){9}, 10);
    sink = onward(pointer, 2);
    return 0;
}
