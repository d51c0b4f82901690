// Calls the library's function three times. With an argument, it first prints "ready" and reads a line.
#include <stdio.h>

long twice(long value);

int main(int argc, char **argv)
{
    if (argc > 1 && (puts("ready") < 0 || fflush(stdout) || getchar() == EOF))
        return 9;
    printf("%ld\n", twice(1) + twice(2) + twice(3));
    return 0;
}
