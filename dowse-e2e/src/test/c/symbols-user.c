// Calls the functions of symbols.c, and some of libc's with arguments that nothing else in the process uses.
// usage: symbols-user [wait]
#include "truth.h"
#include <string.h>

long answer(long n), first_answer(long n), original(long n), nickname(long n), blend(long n);
__asm__(".symver first_answer, answer@V1");

int main(int argc, char **argv)
{
    static char from[5000] = "needle in a haystack", to[5000];
    if (argc > 1)
        WAIT_FOR_TEST();
    for (long n = 1; n <= 3; n++) {
        RETURNED("answer@V1", n, first_answer(n));
        RETURNED("answer@V2", n + 10, answer(n + 10));
        RETURNED("original", n, original(n));
        RETURNED("original", n + 10, nickname(n + 10));
        RETURNED("blend", n, blend(n));
        memcpy(to, from, 4320 + n);
        printf("memcpy %ld\n", 4320 + n);
        to[6 + n] = 0;
        printf("strlen %zu\n", strlen(to));
    }
    char name[] = "DOWSE_FIXTURE", path[] = "/dev/null", mode[] = "r";
    const char *value = getenv(name);
    printf("getenv %s\n", value ? value : "unset");
    free(malloc(54321));
    return fclose(fopen(path, mode));
}
