// Thousands of functions, listed in a file that the Makefile writes. Each is called one to three times.
#include "truth.h"

#define STEP(number)                 \
    WHOLE long step_##number(long n) \
    {                                \
        return n + number;           \
    }
#include "steps.inc"
#undef STEP

// The kernel refuses a breakpoint on this instruction.
__asm__(".pushsection .text\n.globl step_refused\n.type step_refused, @function\n"
        "step_refused: hlt\nret\n.size step_refused, . - step_refused\n.popsection");

#define STEP(number) {"step_" #number, step_##number},
static const struct {
    const char *name;
    long (*function)(long);
} steps[] = {
#include "steps.inc"
};

int main(void)
{
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        for (size_t n = 0; n <= i % 3; n++)
            RETURNED(steps[i].name, n, steps[i].function(n));
    return 0;
}
