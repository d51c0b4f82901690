// Puts a copy of some of its code in the place of its file's page, as loaders do to get huge pages. It prints the
// results of that code before and after. Built as a library too, with an empty program around it.
// usage: mover remap|overwrite [wait]. With "wait" it prints "ready" once it has moved the code, and reads a key.
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE = 4096
};

// A section of its own keeps it on a page of its own.
__asm__(".pushsection moving, \"ax\"; .subsection 1; .balign 4096; .popsection");

__attribute__((noinline, section("moving"))) static long price(volatile long count)
{
    return count * 3;
}

__attribute__((noinline, section("moving"))) static long parent(void)
{
    return getppid() > 0;
}

static void *fresh_page(void *place)
{
    return mmap(place, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED : 0), -1, 0);
}

int main(int argc, char **argv)
{
    printf("%ld\n", price(1));
    void *code = (void *)((long)price & -PAGE), *copy = memcpy(fresh_page(NULL), code, PAGE);
    if (!strcmp(argv[1], "remap")) {
        if (mprotect(copy, PAGE, PROT_READ | PROT_EXEC) ||
            mremap(copy, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, code) != code)
            return 1;
    } else if (mprotect(memcpy(fresh_page(code), copy, PAGE), PAGE, PROT_READ | PROT_EXEC)) {
        return 1;
    }
    if (argc > 2 && (puts("ready") < 0 || fflush(stdout) || getchar() < 0))
        return 1;
    printf("%ld\n", price(2));
    return !parent();
}
