// Values of every kind. Each function prints its name and, in JSON, what a probe should show.
#include "places.h"
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

// Passed in two registers.
struct range {
    long low, high;
};

// Passed and returned in memory.
struct box {
    long width, height;
    double weight;
};

long counter = -5;
int table[4] = {10, 20, -30, 40};
double scale = 2.5;
float fraction = -0.25f;
struct point home = {7, -8};
const char *greeting = "hello, world";
unsigned char bytes[4] = {0xff, 0x00, 0xfe, 0x41};
__thread int per_thread = 77;

WHOLE void integers(int8_t i8, uint8_t u8, int16_t i16, uint32_t u32, int64_t i64, uint64_t u64, int seventh,
                    long eighth)
{
    printf("integers {\"i8\":%d,\"u8\":%u,\"i16\":%d,\"u32\":%u,\"i64\":%ld,\"u64\":%lu,", i8, u8, i16, u32, i64, u64);
    printf("\"seventh\":%d,\"eighth\":%ld}\n", seventh, eighth);
}

WHOLE void mixed(int before, double ratio, long after, float part, const char *text)
{
    printf("mixed {\"before\":%d,\"ratio\":%g,\"after\":%ld,\"part\":%g,\"text\":\"%s\"}\n", before, ratio, after, part,
           text);
}

static const char *name_of(enum color color)
{
    return color == RED ? "RED" : color == GREEN ? "GREEN" : "BLUE";
}

WHOLE void scalars(bool flag, char letter, enum color color, const char *text, const char *none, void *address)
{
    printf(
        "scalars {\"flag\":%s,\"letter\":%d,\"color\":\"%s\",\"text\":\"%s\",\"none\":\"0x%lx\",\"address\":\"%p\"}\n",
        flag ? "true" : "false", letter, name_of(color), text, (long)none, address);
}

WHOLE void structures(struct point point, struct range range, struct box box, int last)
{
    printf("structures {\"point\":{\"x\":%d,\"y\":%d},\"range\":{\"low\":%ld,\"high\":%ld},", point.x, point.y,
           range.low, range.high);
    printf("\"box\":{\"width\":%ld,\"height\":%ld,\"weight\":%g},\"last\":%d}\n", box.width, box.height, box.weight,
           last);
}

WHOLE int parse(struct request *req, int depth)
{
    int result = req->id % 3 ? req->id * 2 : -req->id;
    printf("parse {\"id\":%d,\"len\":%ld,\"path\":\"%s\",\"color\":\"%s\",\"depth\":%d,\"ret\":%d,", req->id, req->len,
           req->path, name_of(req->color), depth, result);
    printf("\"origin\":{\"x\":%d,\"y\":%d},\"urgent\":%d,\"delta\":%d,\"wide\":%d,", req->origin.x, req->origin.y,
           req->urgent, req->delta, req->wide);
    printf("\"tag\":\"%s\",\"ports\":[%d,%d,%d],\"ratio\":%g,\"counter\":%ld}\n", req->tag, req->ports[0],
           req->ports[1], req->ports[2], req->ratio, counter);
    return result;
}

#define GIVES(type, name, ...) \
    WHOLE type name(long n)    \
    {                          \
        n = opaque(n);         \
        return __VA_ARGS__;    \
    }

GIVES(int, give_int, -n)
GIVES(signed char, give_char, n + 250)
GIVES(uint64_t, give_unsigned, -n)
GIVES(bool, give_bool, n > 0)
GIVES(enum color, give_enum, n + 2)
GIVES(const char *, give_text, greeting + n)
GIVES(void *, give_pointer, (void *)(n << 12))
GIVES(struct point, give_point, (struct point){n, -n})
GIVES(struct range, give_range, (struct range){-n, n << 40})
GIVES(struct box, give_box, (struct box){n, 2 * n, n / 2.0})
GIVES(double, give_double, n / 2.0)

WHOLE void give_nothing(long n)
{
    opaque(n);
}

static void run_results(long n)
{
    printf("give_int %d\n", give_int(n));
    printf("give_char %d\n", give_char(n));
    printf("give_unsigned %lu\n", give_unsigned(n));
    printf("give_bool %s\n", give_bool(n) ? "true" : "false");
    printf("give_enum \"%s\"\n", name_of(give_enum(n)));
    printf("give_text \"%s\"\n", give_text(n));
    printf("give_pointer \"%p\"\n", give_pointer(n));
    struct point point = give_point(n);
    printf("give_point {\"x\":%d,\"y\":%d}\n", point.x, point.y);
    struct range range = give_range(n);
    printf("give_range {\"low\":%ld,\"high\":%ld}\n", range.low, range.high);
    struct box box = give_box(n);
    printf("give_box {\"width\":%ld,\"height\":%ld,\"weight\":%g}\n", box.width, box.height, box.weight);
    printf("give_double %g\n", give_double(n));
    give_nothing(n);
    puts("give_nothing null");
}

WHOLE int leaf(int n)
{
    return opaque(n + 1);
}

WHOLE int inner(int n)
{
    getppid();
    return opaque(leaf(n));
}

WHOLE int outer(int n)
{
    int first = inner(n);
    return opaque(first + leaf(first));
}

void run_values(void)
{
    // BPF cannot fault a page in, so the data and the strings are touched first.
    static const char *const paths[] = {"/index.html", "/api/users", "/api/orders", "/"};
    static const enum color colors[] = {RED, GREEN, BLUE};
    counter += *(volatile const char *)greeting - 'h';

    integers(-128, 255, -300, 4000000000u, INT64_MIN, UINT64_MAX, -7, 1L << 40);
    mixed(-1, 1.5, 1234567890123, 0.75f, "after the floats");
    scalars(true, 'A', BLUE, "café", NULL, (void *)0x1234);
    structures((struct point){1, -2}, (struct range){-3, 4}, (struct box){5, 6, 7.5}, 8);

    struct request last = {.id = 99, .path = "/last"};
    for (int id = 0; id < opaque(12); id++) {
        struct request req = {.id = id,
                              .len = 1L << (2 * id + 1),
                              .path = paths[id % 4],
                              .color = colors[id % 3],
                              .origin = {id, -id},
                              .next = id % 2 ? &last : NULL,
                              .urgent = id % 2,
                              .delta = id - 6,
                              .wide = 1000000 + id,
                              .tag = {'t', 'a' + id},
                              .ports = {80, 443, -id},
                              .ratio = id + 0.5};
        counter++;
        parse(&req, id - 4);
    }
    run_results(3);
    RETURNED("outer", 1, outer(1));
}
