// The program whose lines, functions and values the tests probe, in every way of building it.
// usage: places [wait]
#include "places.h"

WHOLE void ran(const char *marker, long value)
{
    printf("%s %ld\n", marker, value);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        WAIT_FOR_TEST();
    run_lines();
    run_functions();
    run_left();
    run_right();
    run_values();
    return 0;
}
