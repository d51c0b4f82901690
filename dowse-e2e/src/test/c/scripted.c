// What the cases of scripts trace. It does the same each time, and prints nothing.
// usage: scripted [stay | spin | COUNT]. With "stay" or "spin" it never ends, and is idle or busy. With a count it only
// allocates that often, between two waits for the test.
#define _GNU_SOURCE
#include "truth.h"
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/sdt.h>
#include <unistd.h>

struct customer {
    char name[12];
    int age;
};

struct order {
    int id;
    short change;
    unsigned char flags;
    long prices[3];
    const char *note;
    struct customer *customer;
    struct place {
        int x, y;
    } place;
};

int stock = 41;

WHOLE long square(long n)
{
    return opaque(n * n);
}

WHOLE long scale(long n)
{
    return opaque(n);
}

WHOLE int negate(int n)
{
    return opaque(-n);
}

WHOLE long six(long a, long b, long c, long d, long e, long f)
{
    return opaque(a + b + c + d + e + f);
}

WHOLE const char *greet(const char *name, long length)
{
    return name + opaque(length) / 2;
}

WHOLE long send_bytes(const void *bytes, long length)
{
    return opaque(length);
}

WHOLE int take_order(struct order *order, int rank)
{
    STAP_PROBE3(shop, order, order->id, order->prices[0], order->note);
    return order->id + rank;
}

WHOLE long factorial(long n)
{
    return n < 2 ? 1 : n * opaque(factorial(n - 1));
}

WHOLE long work(long worker)
{
    return opaque(worker);
}

WHOLE long call_back(long (*function)(long))
{
    return opaque(function(0));
}

WHOLE void done(void)
{
    STAP_PROBE(shop, closed);
}

// In assembly, so that a stack has the same offsets with any compiler. Each has a frame pointer and unwind rules.
#define FRAME(name, body)                                                                                      \
    ".globl " name "\n.type " name ", @function\n" name ": .cfi_startproc; push %rbp; .cfi_def_cfa_offset 16;" \
    ".cfi_offset %rbp, -16; mov %rsp, %rbp;" body "; pop %rbp; .cfi_def_cfa_offset 8; ret; .cfi_endproc\n"     \
    ".size " name ", . - " name "\n"

void outer(void);
__asm__(".text\n" FRAME("inner", "nop") FRAME("middle", "call inner") FRAME("outer", "call middle; call middle"));

static void *worker(void *number)
{
    char name[16];
    snprintf(name, sizeof(name), "worker-%ld", (long)number);
    prctl(PR_SET_NAME, name);
    for (long i = 0; i < 100 * (long)number; i++)
        work((long)number);
    return NULL;
}

static void call_functions(void)
{
    for (long n = 1; n <= 10; n++)
        square(n);
    static const long sizes[] = {-5, 0, 1, 2, 3, 100, 1000, 1024, 5000, 70000};
    for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++)
        scale(sizes[i]);
    for (int n = -1; n <= 3; n++)
        negate(n);
    six(1, 20, 300, 4000, 50000, 600000);
    static const char *const names[] = {"alice", "bob", "alice", "carol", "alice", "bob"};
    for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
        greet(names[i], strlen(names[i]));
    send_bytes("GET \0\x01\xff\"\\\n", 10);

    struct customer ann = {"Ann", 31}, ben = {"Ben", 47};
    take_order(&(struct order){7, -3, 200, {10, 20, 30}, "gift", &ann, {1, -2}}, 1);
    take_order(&(struct order){8, 12, 1, {-40, 50, 60}, "say \"hi\"\t", &ben, {3, 4}}, 2);
    factorial(5);
    call_back(work);
    outer();
}

static void call_kernel(void)
{
    int null = open("/dev/null", O_WRONLY);
    for (int size = 1; size <= 4; size++)
        opaque(pwrite(null, "abcd", size, 10 * size));
    opaque(chdir("/no/such/folder"));
    opaque(chdir("/"));
    execv("/no/such/program", (char *[]){"program", "-x", "two words", NULL});
}

int main(int argc, char **argv)
{
    long allocations = argc > 1 ? atol(argv[1]) : 0;
    if (allocations) {
        WAIT_FOR_TEST();
        for (long i = 0; i < allocations; i++)
            free((void *)opaque((long)malloc(100)));
        WAIT_FOR_TEST();
        _exit(0);
    }

    call_functions();
    call_kernel();
    pthread_t threads[3];
    for (long i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, worker, (void *)(i + 1));
    for (long i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    done();
    while (argc > 1)
        if (strcmp(argv[1], "spin"))
            pause();
    return 0;
}
