// Takes and gives back mappings and descriptors in great numbers, for each line of its input. It then prints how many
// bytes each way of mapping has kept so far, by its own account. With an argument, each round ends by unmapping
// a range that is too vast to search.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))

enum {
    PAGE = 4096,
    AREA_PAGES = 1 << 16,
    SHARED_PAGES = 1 << 14,
    CHANGES = 20000,
    PAIRS = 100000,
    TRIMMINGS = 40,
};

// Nothing else is mapped near it, so a hint that is free is followed.
static char *const area = (char *)(1ul << 45);
static char is_mapped[AREA_PAGES];

static char *shared;
static size_t next_page;

static char *map(char *hint, size_t pages)
{
    return mmap(hint, pages * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

// An unmapping can hit any part of any number of mappings. The last is of a terabyte, and takes half of the area.
FRAME void by_random_ranges(void)
{
    for (int i = 0; i < CHANGES; i++) {
        size_t pages = 1 + random() % (1 << random() % 12), first = random() % (AREA_PAGES - pages);
        int unmaps = i % 4 == 0 || memchr(is_mapped + first, 1, pages);
        if (unmaps && i % 4)
            continue;
        if (unmaps ? munmap(area + first * PAGE, pages * PAGE) : map(area + first * PAGE, pages) != area + first * PAGE)
            abort();
        memset(is_mapped + first, !unmaps, pages);
    }
    munmap(area + AREA_PAGES / 2 * PAGE, 1ul << 40);
    memset(is_mapped + AREA_PAGES / 2, 0, AREA_PAGES / 2);
}

static void *trim(void *unused)
{
    for (size_t page; (page = __sync_fetch_and_add(&next_page, 4)) < SHARED_PAGES;)
        munmap(shared + page * PAGE, 3 * PAGE);
    return unused;
}

FRAME void by_shared_trimming(void)
{
    shared = map(NULL, SHARED_PAGES);
}

// Two threads cut one mapping at once, and leave every fourth page.
FRAME void trim_together(void)
{
    next_page = 0;
    pthread_t other;
    pthread_create(&other, NULL, trim, NULL);
    trim(NULL);
    pthread_join(other, NULL);
}

FRAME void innocent(void)
{
    for (int i = 0; i < PAIRS; i++) {
        close(open("/etc/passwd", O_RDONLY));
        munmap(map(NULL, 2), 2 * PAGE);
    }
    for (int i = 0; i < TRIMMINGS; i++) {
        shared = map(NULL, SHARED_PAGES);
        trim_together();
        for (int page = 3; page < SHARED_PAGES; page += 4)
            munmap(shared + page * PAGE, PAGE);
    }
}

int main(int argc, char **argv)
{
    for (long rounds = 0;; rounds++) {
        long pages = 0;
        for (int page = 0; page < AREA_PAGES; page++)
            pages += is_mapped[page];
        printf("random %ld\nshared %ld\nready\n", pages * PAGE, rounds * SHARED_PAGES / 4 * PAGE);
        fflush(stdout);
        if (getchar() == EOF)
            return 0;
        by_random_ranges();
        by_shared_trimming();
        trim_together();
        innocent();
        if (argc > 1)
            munmap(area - (1ul << 44), 1ul << 45);
    }
}
