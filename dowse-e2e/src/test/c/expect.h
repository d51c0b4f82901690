// For fixtures that print the trace they expect. Each line on standard output must match the end of a line of dowse's
// text, in order; a * in it stands for any text. A line that starts with ! must match none.
#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// Straight to the descriptor, so that a child does not repeat its parent's lines.
#define expect(format, ...) dprintf(1, format "\n", ##__VA_ARGS__)

#define must(call)                                                 \
    ({                                                             \
        long result = (long)(call);                                \
        if (result == -1) {                                        \
            fprintf(stderr, "line %d: %s: %m\n", __LINE__, #call); \
            exit(1);                                               \
        }                                                          \
        result;                                                    \
    })

static inline unsigned long inode_of(int fd)
{
    struct stat status;
    must(fstat(fd, &status));
    return status.st_ino;
}

static inline const char *here(void)
{
    static char folder[4096];
    return getcwd(folder, sizeof(folder));
}
