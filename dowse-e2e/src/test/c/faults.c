// Touches three fresh pages in touch(), and a page of a file that is not in the page cache. Prints their addresses.
#include "expect.h"

enum {
    PAGE = 4096
};

__attribute__((noinline)) void touch(volatile char *place)
{
    *place = 1;
}

__attribute__((noinline)) char look(volatile char *place)
{
    return *place;
}

int main(void)
{
    char *pages = (char *)must(mmap(NULL, 3 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    for (int i = 0; i < 3; i++) {
        touch(pages + i * PAGE + 8);
        printf("%p\n", (void *)(pages + i * PAGE + 8));
    }
    int fd = must(open("cold", O_RDWR | O_CREAT, 0600));
    must(pwrite(fd, "x", 1, 2 * PAGE));
    must(fsync(fd));
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    char *file = (char *)must(mmap(NULL, 3 * PAGE, PROT_READ, MAP_SHARED, fd, 0));
    printf("%p\n", (void *)(file + 2 * PAGE));
    return look(file + 2 * PAGE) != 'x';
}
