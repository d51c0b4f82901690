// Classes whose members mislead about how they are passed, and functions with several bodies.
#include <utility>
#define WHOLE __attribute__((noinline))

volatile long sink;

WHOLE std::pair<long, long> paired(std::pair<long, long> both)
{
    sink = both.first;
    return {both.second, both.first};
}

struct Moved {
    long value;
    Moved(long given) : value(given)
    {
    }
    Moved(const Moved &) = delete;
    Moved(Moved &&) = default;
};

WHOLE Moved moved(Moved from)
{
    sink = from.value;
    return Moved(from.value + 1);
}

struct First {
    virtual long first()
    {
        return 1;
    }
};

struct Second {
    virtual long second() = 0;
};

// GCC copies this function into the thunk that calls through Second reach.
struct Both : First, Second {
    long value = 34;
    long second() override;
};

long Both::second()
{
    return value;
}

int main(int count, char **)
{
    Both both;
    Second *volatile base = &both;
    auto scale = [count](int x) WHOLE {
        sink = count + x; // line lambda
        return x * 2;
    };
    sink = paired({count, 7}).first + moved(Moved(count)).value + base->second() + scale(count + 4) + scale(count + 5);
    return 0;
}
