// Leaks by new, beside a function that deletes all that it makes.
#include <cstdio>
#include <memory>

struct alignas(64) Order {
    char text[192];
};

static void *volatile kept;

[[gnu::noipa]] void by_new()
{
    kept = new Order;
}

[[gnu::noipa]] void by_new_array()
{
    kept = new char[500];
}

[[gnu::noipa]] void innocent()
{
    auto order = std::make_unique<Order>();
    auto text = std::make_unique<char[]>(9000);
    auto number = std::make_unique<long>();
    kept = order.get();
    kept = text.get();
    kept = number.get();
}

int main()
{
    innocent();
    std::puts("ready");
    std::fflush(stdout);
    std::getchar();
    for (int round = 0; round < 20; round++) {
        by_new();
        by_new_array();
        innocent();
    }
}
