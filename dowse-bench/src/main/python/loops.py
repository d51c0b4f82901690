"""loops.py stacks|busy COUNT FILE: does a thing COUNT times, as loops.c does, and writes to FILE how long that took."""
import os
import sys
from time import monotonic_ns


def descend(levels, file, count):
    """Writes 100,000 times a second from under 20 frames, and gives the time that the writes took."""
    if levels > 1:
        return descend(levels - 1, file, count)
    elapsed = 0
    due = monotonic_ns()
    for _ in range(count):
        while (start := monotonic_ns()) < due:
            pass
        os.write(file, b"hello")
        elapsed += monotonic_ns() - start
        due += 10_000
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
