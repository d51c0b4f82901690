// A library with two versions of a function, an alias and an indirect function.
#include "truth.h"

__attribute__((symver("answer@V1"))) WHOLE long old_answer(long n)
{
    return n + 100;
}

__attribute__((symver("answer@@V2"))) WHOLE long new_answer(long n)
{
    return n + 200;
}

WHOLE long original(long n)
{
    return n + 300;
}

long nickname(long n) __attribute__((alias("original")));

static WHOLE long blend_plain(long n)
{
    return n + 400;
}

static WHOLE long blend_fast(long n)
{
    return n + 500;
}

static long (*choose_blend(void))(long)
{
    return opaque(1) ? blend_fast : blend_plain;
}

long blend(long n) __attribute__((ifunc("choose_blend")));
