"""Run by gdb: prints a line for each time that the program stops at one of `lines`, with the values there.

`lines` maps FILE:LINE to a list of integer expressions, and is set on gdb's command line.
"""
import json

import gdb


def read(expression):
    try:
        return int(gdb.parse_and_eval(expression))
    except gdb.error:
        return None


class Line(gdb.Breakpoint):
    def stop(self):
        values = {expression: read(expression) for expression in self.expressions}
        print("hit", self.location, json.dumps(values))
        return False


for place, expressions in globals()["lines"].items():
    Line(place).expressions = expressions
# A signal that arrives while gdb steps over a breakpoint makes it stop there again, and Go preempts with signals.
gdb.execute("set environment GODEBUG asyncpreemptoff=1")
gdb.execute("run >/dev/null")
