"""loops.py stacks|busy COUNT FILE: does a thing COUNT times, as loops.c does, and writes to FILE how long that took."""
import os
import sys
from time import monotonic_ns


def descend(levels, file, count):
    """Calls `writes` through as many different functions, since dowse reads each function of a Python stack only once."""
    function = writes
    for level in range(1, levels):
        function = eval(f"lambda file, count, level{level}=0: inner(file, count)", {"inner": function})
    return function(file, count)


def writes(file, count):
    """Writes 50,000 times a second, and gives the time that the writes took."""
    elapsed = 0
    due = monotonic_ns()
    for _ in range(count):
        while (start := monotonic_ns()) < due:
            pass
        os.write(file, b"hello")
        elapsed += monotonic_ns() - start
        due += 20_000
    return elapsed


def tally(levels, words, number):
    if levels > 1:
        return tally(levels - 1, words, number)
    word = f"w{number % 1000}"
    words[word] = words.get(word, 0) + 1


def busy(count):
    words = {}
    start = monotonic_ns()
    for number in range(count * 1000):
        tally(15, words, number)
    return monotonic_ns() - start


count = int(sys.argv[2])
elapsed = descend(15, os.open("/dev/null", os.O_WRONLY), count) if sys.argv[1] == "stacks" else busy(count)
with open(sys.argv[3], "w") as out:
    out.write(str(elapsed))
