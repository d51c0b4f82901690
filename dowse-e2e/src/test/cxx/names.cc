// C++ functions whose symbols look nothing like their names.
#include "../c/truth.h"

namespace ns
{
struct Base {
    long capacity = 64;
};

class Cache : public Base
{
  public:
    WHOLE explicit Cache(long n) : hits(n)
    {
    }

    WHOLE long get(long n)
    {
        return n + ++hits; // line get: n
    }

    WHOLE long operator()(long n) const
    {
        return n * capacity;
    }

  private:
    long hits;
};

WHOLE long f(int n)
{
    return n + 1000;
}

WHOLE long f(long n, const Cache &cache)
{
    return n + cache.capacity;
}

template <typename T> WHOLE T doubled(T n)
{
    return n + n;
}
} // namespace ns

// Its name ends like ns::Cache::get, but not at a "::".
struct DiskCache {
    WHOLE long get(long n)
    {
        return opaque(-n);
    }
};

namespace
{
WHOLE long hidden(long n)
{
    return opaque(n - 1);
}
} // namespace

int main()
{
    ns::Cache cache(opaque(10));
    DiskCache disk;
    for (long n = 1; n <= opaque(3); n++) {
        RETURNED("ns::Cache::get", n, cache.get(n));
        RETURNED("ns::Cache::operator()", n, cache(n));
        RETURNED("DiskCache::get", n, disk.get(n));
        RETURNED("ns::f(int)", n, ns::f(static_cast<int>(n)));
        RETURNED("ns::f(long,Cache)", n + 10, ns::f(n + 10, cache));
        RETURNED("ns::doubled<int>", -n, ns::doubled<int>(-n));
        RETURNED("ns::doubled<long>", n << 40, ns::doubled<long>(n << 40));
        RETURNED("hidden", n, hidden(n));
    }
}
