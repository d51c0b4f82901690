// A 32-bit program that needs no 32-bit C library.
static long call(long number, long first, long second, long third)
{
    __asm__ volatile("int $0x80" : "+a"(number) : "b"(first), "c"(second), "d"(third) : "memory");
    return number;
}

void _start(void)
{
    enum {
        EXIT = 1,
        WRITE = 4,
        OPEN = 5
    };
    call(WRITE, call(OPEN, (long)"/dev/null", 1, 0), (long)(char[]){'3', '2'}, 2);
    call(EXIT, 3, 0, 0);
}
