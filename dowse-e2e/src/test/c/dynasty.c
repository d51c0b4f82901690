// A family that keeps growing: each generation has a child, and then waits. Once the file "go" exists no more are born,
// and each calls work() once and appends a byte to the file "worked". The first prints "ready" once it has a
// grandchild.
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_GENERATIONS = 400,
    MICROSECONDS_APART = 5000
};

__attribute__((noinline)) long work(long generation)
{
    __asm__ volatile("");
    return generation;
}

int main(void)
{
    long generation = 0;
    while (generation < MOST_GENERATIONS && access("go", F_OK) && !fork()) {
        if (++generation == 2)
            dprintf(1, "ready\n");
        usleep(MICROSECONDS_APART);
    }
    // The youngest waits for the word, and its elders for it.
    if (wait(NULL) < 0)
        while (access("go", F_OK))
            usleep(MICROSECONDS_APART);
    work(generation);
    return write(open("worked", O_WRONLY | O_CREAT | O_APPEND, 0600), "x", 1) != 1;
}
