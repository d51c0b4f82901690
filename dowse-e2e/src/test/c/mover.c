// Puts a copy of some of its code in the place of its file's page, as loaders do to get huge pages. It prints the
// results of that code before and after. Built as a library too, with an empty program around it.
// usage: mover WAY [wait]. With "wait" it prints "ready" once it has moved the code, and reads a key.
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    CODE = PROT_READ | PROT_EXEC,
    PADDING = 0xcc,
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

// Not the C library's functions of these names, which a loader need not use.
static void *map(void *place, int access, int file)
{
    long flags = MAP_PRIVATE | (file < 0 ? MAP_ANONYMOUS : 0) | (place ? MAP_FIXED : 0);
    return (void *)syscall(SYS_mmap, place, PAGE, access, flags, file, 0L);
}

static void *fresh_page(void *place)
{
    return map(place, PROT_READ | PROT_WRITE, -1);
}

static int move(const char *way, void *code)
{
    int file = strstr(way, "file") ? memfd_create("code", 0) : -1;
    char *copy = NULL;
    if (file < 0)
        copy = memcpy(strcmp(way, "heap") ? fresh_page(NULL) : malloc(PAGE + 3) + 3, code, PAGE);
    else if (write(file, code, PAGE) != PAGE)
        return 1;

    if (!strncmp(way, "unmap", 5) && syscall(SYS_munmap, code, PAGE))
        return 1;
    if (file >= 0)
        return map(code, CODE, file) != code;
    if (!strcmp(way, "remap"))
        return syscall(SYS_mprotect, copy, PAGE, CODE) ||
               syscall(SYS_mremap, copy, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, code) != (long)code;
    return syscall(SYS_mprotect, memcpy(fresh_page(code), copy, PAGE), PAGE, CODE);
}

int main(int argc, char **argv)
{
    printf("%ld\n", price(1));
    if (!strcmp(argv[1], "fork") && (fflush(stdout) || fork())) {
        int status;
        return wait(&status) < 0 || status;
    }
    // Data that looks like breakpoints has to stay as it is.
    unsigned char *data = memset(fresh_page(NULL), PADDING, PAGE / 2);
    if (move(argv[1], (void *)((long)price & -PAGE)) || data[0] != PADDING || memcmp(data, data + 1, PAGE / 2 - 1))
        return 1;
    if (argc > 2 && (puts("ready") < 0 || fflush(stdout) || getchar() < 0))
        return 1;
    printf("%ld\n", price(2));
    return !parent();
}
