"""Run by gdb: prints the backtrace at each of `stops`, in the form of dowse's stacks.

`stops` maps a name to a location or to "syscall NAME", and is set on gdb's command line.
"""
import json

import gdb

ENOSYS = 38


def is_rust_library(frame):
    return frame.name().startswith(("core::", "std::rt::", "std::sys_common::", "std::panic"))


def frames(at_address):
    frame = gdb.newest_frame()
    while frame is not None and frame.pc() != 0:
        # gdb deduces these from the debug information. They are not on the stack.
        if frame.type() != gdb.TAILCALL_FRAME:
            described = {"address": hex(frame.pc()), "inlined": frame.type() == gdb.INLINE_FRAME}
            place = frame.find_sal()
            if place.symtab and place.line and frame.type() != gdb.SIGTRAMP_FRAME:
                described.update(file=place.symtab.filename, line=place.line)
                # Optimised code has several lines at one address, and gdb has its own way to choose.
                if at_address and frame.level() == 0 and "-O0" not in gdb.current_progspace().filename:
                    del described["line"]
                # The C library's functions have several names, and Rust's generic ones several spellings.
                if not gdb.solib_name(frame.pc()) and not is_rust_library(frame):
                    described.update(function=frame.name())
            yield described
        # gdb would read on past the start of a goroutine or a fiber.
        symbol = gdb.execute(f"info symbol {frame.pc()}", to_string=True)
        if symbol.startswith(("runtime.goexit", "__start_context")):
            return
        frame = frame.older()


class Show(gdb.Function):
    def invoke(self, index):
        name = names[int(index)]
        print("stack", json.dumps({"stop": name, "stack": list(frames(stops[name].startswith("*")))}))
        return False


Show("show")
stops = globals()["stops"]
names = list(stops)
gdb.execute("set backtrace past-main on")
gdb.execute("handle SIGUSR1 SIGUSR2 nostop noprint pass")
gdb.execute("set environment GODEBUG asyncpreemptoff=1")
gdb.execute("starti >/dev/null " + " ".join(globals()["arguments"]))
for index, name in enumerate(names):
    is_syscall = stops[name].startswith("syscall ")
    gdb.execute(("catch " if is_syscall else "break ") + stops[name])
    # A catchpoint stops on the way out as well. On the way in, the kernel has put ENOSYS in place of the result.
    entering = f"$rax == -{ENOSYS} && " if is_syscall else ""
    gdb.execute("set language c")
    gdb.execute(f"condition $bpnum {entering}$show({index})")
gdb.execute("continue")
