// Calls getppid from generated code, with something planted where its perf map belongs. It then waits for a line, and
// cleans up.
// usage: planter fifo|link|second-name|stranger|own
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    // mov $110, %eax; syscall; ret
    static const unsigned char code[] = {0xb8, 110, 0, 0, 0, 0x0f, 0x05, 0xc3};
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    char map[64], other[64];
    snprintf(map, sizeof map, "/tmp/perf-%d.map", getpid());
    snprintf(other, sizeof other, "/tmp/perf-%d.other", getpid());
    FILE *file = fopen(other, "wx");
    fprintf(file, "%lx 8 secret\n", (long)page);
    fclose(file);
    const char *how = argv[1];
    if (!strcmp(how, "fifo")          ? mkfifo(map, 0600)
        : !strcmp(how, "link")        ? symlink(other, map)
        : !strcmp(how, "second-name") ? link(other, map)
                                      : rename(other, map) || (!strcmp(how, "stranger") && chown(map, 65534, 65534)))
        return 1;
    ((long (*)(void))page)();
    puts("ready");
    fflush(stdout);
    getchar();
    unlink(map);
    unlink(other);
    return 0;
}
