// usage: loop COUNT [MICROSECONDS]. Makes COUNT getppid calls, each after spinning that long. A negative count never
// ends.
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static long micros(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int main(int argc, char **argv)
{
    long count = atol(argv[1]), spin = argc > 2 ? atol(argv[2]) : 0;
    for (long i = 0; i != count; i++) {
        for (long until = spin ? micros() + spin : 0; until && micros() < until;) {
        }
        getppid();
    }
    return 0;
}
