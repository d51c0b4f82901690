// Loads a build of library.c, calls it and unloads it, twice over.
// usage: plugin-host LIBRARY [wait]
#include "truth.h"
#include <dlfcn.h>

int main(int argc, char **argv)
{
    if (argc > 2)
        WAIT_FOR_TEST();
    for (long round = 0; round < 2; round++) {
        void *library = dlopen(argv[1], RTLD_NOW);
        if (!library)
            return 1;
        long (*twice)(long) = dlsym(library, "twice");
        for (long n = 10 * round; n < 10 * round + 3; n++)
            RETURNED("twice", n, twice(n));
        dlclose(library);
    }
    return 0;
}
