"""Plants a convoy on a lock, a thread that hogs the GIL, or one that never gives it up, as incidents.c does."""

import ctypes
import sys
import threading
import time

ROUNDS = 5
WAITERS = 3
ledger = threading.Lock()


def await_line():
    print("ready", flush=True)
    sys.stdin.readline()


def start(work):
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def quick_customer():
    with ledger:
        pass


def slow_holder():
    with ledger:
        waiters = [start(quick_customer) for _ in range(WAITERS)]
        time.sleep(0.1)
    for waiter in waiters:
        waiter.join()


def hog():
    while True:
        sum(range(200_000))


def polite():
    for _ in range(40):
        time.sleep(0.001)


def waits_for_gil():
    while True:
        time.sleep(0.001)


def keeps_gil():
    time.sleep(0.1)
    print("ready", flush=True)
    ctypes.PyDLL(None).pause()


if sys.argv[1] == "lock":
    await_line()
    for _ in range(ROUNDS):
        slow_holder()
elif sys.argv[1] == "gil":
    await_line()
    start(hog)
    polite()
else:
    start(keeps_gil)
    waits_for_gil()
