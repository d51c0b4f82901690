// USDT markers. shop:sale has two sites whose arguments lie in different places; shop:audit is behind a semaphore.
// usage: markers [wait]. With "wait" it waits before the markers and again before its last look at the semaphore.
#define _SDT_HAS_SEMAPHORES 1
#include "truth.h"
#include <stdint.h>
#include <sys/sdt.h>

#define SEMAPHORE(name) volatile unsigned short name##_semaphore __attribute__((section(".probes")))

SEMAPHORE(shop_sale);
SEMAPHORE(shop_sizes);
SEMAPHORE(shop_open);
SEMAPHORE(shop_audit);

long stock[4] = {11, -22, 33, -44};
int discount = -15;

WHOLE void sell(int item, long price)
{
    STAP_PROBE2(shop, sale, item, price);
    printf("shop:sale %d %ld\n", item, price);
}

// When optimised, the arguments are a constant and indexed memory.
WHOLE void sell_stock(long slot)
{
    STAP_PROBE2(shop, sale, -9, stock[slot]);
    printf("shop:sale %d %ld\n", -9, stock[slot]);
}

// When optimised, the last argument is given by the name of its symbol.
WHOLE void measure(int8_t i8, uint8_t u8, int16_t i16, uint32_t u32, uint64_t u64)
{
    STAP_PROBE6(shop, sizes, i8, u8, i16, u32, u64, discount);
    printf("shop:sizes %d %u %d %u %lu %d\n", i8, u8, i16, u32, u64, discount);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        WAIT_FOR_TEST();
    stock[0]++;
    STAP_PROBE(shop, open);
    puts("shop:open");
    for (int i = 0; i < 4; i++) {
        sell(i - 1, 1000L * i);
        sell_stock(i);
        if (shop_audit_semaphore) {
            char note[16];
            snprintf(note, sizeof note, "audit-%d", i);
            STAP_PROBE2(shop, audit, i, &note[0]);
            printf("shop:audit %d %s\n", i, note);
        }
    }
    measure(-128, 255, -300, 4000000000u, UINT64_MAX);
    if (argc > 1)
        WAIT_FOR_TEST();
    printf("semaphore %d\n", shop_audit_semaphore);
    return 0;
}
