// Exceptions that pass through probed functions, with a destructor on the way and a rethrow.
#include "../c/truth.h"
#include <stdexcept>

WHOLE long tidy(long n)
{
    return opaque(n + 50);
}

struct Guard {
    long n;

    ~Guard()
    {
        RETURNED("tidy", n, tidy(n));
    }
};

WHOLE long thrower(long n)
{
    if (n % 3 == 0) {
        ABANDONED("thrower", n);
        throw std::runtime_error("a multiple of three");
    }
    return n * 2;
}

WHOLE long passer(long n)
{
    Guard guard{n};
    try {
        long result = thrower(n);
        RETURNED("thrower", n, result);
        return result + 1;
    } catch (...) {
        ABANDONED("passer", n);
        throw;
    }
}

WHOLE long catcher(long n)
{
    try {
        RETURNED("passer", n, passer(n));
        return n;
    } catch (const std::runtime_error &) {
        return -n;
    }
}

int main()
{
    for (long n = 1; n <= 12; n++)
        RETURNED("catcher", n, catcher(n));
}
