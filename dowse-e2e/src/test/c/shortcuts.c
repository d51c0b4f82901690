// Calls functions that a tracer might probe more cheaply, ten times each, with 0 to 9. Then prints where each has
// breakpoints: its name and their offsets. With HANDLES_SIGNALS, one of them faults, and the handler walks the stack.
#include <stdio.h>

#define FUNCTION(name, code)                                                                                        \
    long name(long);                                                                                                \
    extern const unsigned char name##_start[], name##_end[];                                                        \
    __asm__(".text; .globl " #name "; .type " #name ", @function; " #name ": " #name "_start: .cfi_startproc;" code \
            "; .cfi_endproc; .size " #name ", . - " #name "; " #name "_end:")
#define IN_FRAME(code) "push %rbx; .cfi_adjust_cfa_offset 8;" code "; pop %rbx; .cfi_adjust_cfa_offset -8; ret"

FUNCTION(guarded, "endbr64;" IN_FRAME("lea 1(%rdi), %rax"));
FUNCTION(overwriting, "mov %rdi, %rax; xor %edi, %edi;" IN_FRAME("inc %rax"));
FUNCTION(reading, "mov number(%rip), %rax;" IN_FRAME("add %rdi, %rax"));
FUNCTION(looping, "endbr64; 1: sub $1, %rdi; jg 1b; mov %rdi, %rax; ret");
FUNCTION(switching, "endbr64; again: sub $1, %rdi; jle 1f; mov table(%rip), %rax; jmp *%rax; 1: ret");
FUNCTION(entered_near, "endbr64; near:" IN_FRAME("mov %rdi, %rax"));
FUNCTION(entering_near, "jmp near");
FUNCTION(entered_far, "endbr64; far:" IN_FRAME("mov %rdi, %rax"));
__asm__(".text; .fill 300, 1, 0x90");
FUNCTION(entering_far, "jmp far");
FUNCTION(peeking, IN_FRAME("mov 8(%rsp), %rax"));
FUNCTION(calling, IN_FRAME("call reading"));
FUNCTION(faulting, IN_FRAME("mov (%rdi), %rax"));
__asm__(".data; number: .quad 1; table: .quad again; .text");

static void report(const char *name, const volatile unsigned char *start, const unsigned char *end)
{
    printf("%s", name);
    for (int at = 0; start + at < end; at++)
        if (start[at] == 0xcc)
            printf(" %d", at);
    puts("");
}

#ifdef HANDLES_SIGNALS
#include <execinfo.h>
#include <signal.h>
#include <unistd.h>

static void walk(int number)
{
    void *frames[16];
    printf("%d frames\n", backtrace(frames, 16));
    fflush(stdout);
    _exit(0);
}
#endif

// clang-format off
#define EACH(DO) \
    DO(guarded) DO(overwriting) DO(reading) DO(looping) DO(switching) DO(entered_near) DO(entering_near) \
    DO(entered_far) DO(entering_far) DO(peeking) DO(calling)
// clang-format on
#define CALL(name) name(i);
#define REPORT(name) report(#name, name##_start, name##_end);

int main(void)
{
#ifdef HANDLES_SIGNALS
    signal(SIGSEGV, walk);
    faulting(0);
#endif
    for (long i = 0; i < 10; i++) {
        EACH(CALL)
    }
    EACH(REPORT)
    return 0;
}
