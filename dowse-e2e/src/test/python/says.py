"""Says its own stack at each event: it prints "said N FRAME;FRAME...", innermost first, and makes /nonexistent/N.

Its arguments name the scenes to play. It is written for every version from 3.9 on.
"""
import asyncio
import ctypes
import itertools
import os
import sys
import threading
import time

numbers = itertools.count()


def say():
    frames = []
    frame = sys._getframe(1)
    while frame:
        code = frame.f_code
        name = getattr(code, "co_qualname", code.co_name)
        frames.append(f"{name} {os.path.basename(code.co_filename)}:{frame.f_lineno}")
        frame = frame.f_back
    number = next(numbers)
    os.write(1, f"said {number} {';'.join(frames)}\n".encode())
    try:
        os.mkdir(f"/nonexistent/{number}")
    except OSError:
        pass


class Cart:
    def __init__(self):
        say()

    @property
    def total(self):
        say()

    def größe(self):
        say()

    def 合计(self):
        say()


def first():
    say()


def second():
    say()


def calls():
    # These share one native stack, and come often enough for the interpreter to specialise their calls.
    for _ in range(50):
        for function in first, second:
            function()
        cart = Cart()
        cart.total
        cart.größe()
        cart.合计()
        sorted([1], key=lambda _: say())
        [say() for _ in range(1)]


def generators():
    def inner():
        say()
        yield
        say()

    def outer():
        yield from inner()
        try:
            raise KeyError
        except KeyError:
            say()

    list(outer())


def coroutines():
    async def query():
        await asyncio.sleep(0)
        say()

    async def handle():
        await query()

    async def serve():
        await asyncio.gather(handle(), handle())

    asyncio.run(serve())


def threads():
    for _ in range(3):
        thread = threading.Thread(target=first)
        thread.start()
        thread.join()


def deep(depth=150):
    deep(depth - 1) if depth else say()


def freed():
    # Each function, and each of its strings, gets the address that the last one has left.
    for number in range(1000, 1300):
        scope = {"say": say}
        padding = "\n" * (number % 7)
        exec(compile(f"def made{number // 2}():\n{padding}    say()", f"file{number // 4}.py", "exec"), scope)
        scope[f"made{number // 2}"]()
        scope.clear()


def imported():
    sys.modules["says"] = sys.modules["__main__"]
    sys.path.insert(0, os.getcwd())
    for number in range(3):
        with open(f"module{number}.py", "w") as module:
            module.write("\n" * number + "import says\nsays.say()\n")
    for number in range(3):
        __import__(f"module{number}")


def extension():
    library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "..", "libcaller.so"))

    def called_back():
        say()

    for _ in range(3):
        library.call_back(ctypes.CFUNCTYPE(None)(called_back))


def forked():
    child = os.fork()
    if not child:
        first()
        os._exit(0)
    os.waitpid(child, 0)
    next(numbers)


def wait():
    print("ready", flush=True)
    sys.stdin.readline()


def stuck():
    lock = threading.Lock()

    def take():
        with lock:
            pass

    with lock:
        thread = threading.Thread(target=take)
        thread.start()
        while sys._current_frames()[thread.ident].f_code.co_name != "take":
            time.sleep(0.01)
        wait()


def damaged():
    """Points each word of its own frame at that frame in turn, for as long as one syscall takes."""
    library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "..", "libcaller.so"))
    frame = id(sys._getframe())
    if sys.version_info >= (3, 11):
        frame = ctypes.c_void_p.from_address(frame + 24).value
    for offset in range(0, 112, 8):
        library.mkdir_while_damaged(ctypes.c_void_p(frame + offset), ctypes.c_void_p(frame))


def leaf(number):
    return len(str(number)) + sum(digit for digit in range(3))


def branch(number):
    return leaf(number) + max(map(leaf, range(2)))


def spin():
    end = time.process_time() + 1.5
    while time.process_time() < end:
        for number in range(1000):
            branch(number)


for scene in sys.argv[1:]:
    globals()[scene]()
