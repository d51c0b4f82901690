"""fold.py FILE: prints a JSON profile of dowse's as folded stacks of a runtime's frames, after the share that is whole."""
import json
import sys

with open(sys.argv[1]) as lines:
    rows = [row for row in map(json.loads, lines) if row["kind"] == "profile" and row["count"]]
marked = [row for row in rows if any("@cut" in f or f["function"].startswith("<gap") for f in row.get("stack", []))]
print(1 - sum(row["count"] for row in marked) / sum(row["count"] for row in rows))
for row in rows:
    frames = row.get("stack", [])
    functions = [frame["function"] for frame in reversed(frames) if "runtime" in frame]
    # V8's own profiler gives the time of a collection to no function.
    if functions and not any(frame.get("function") == "[GC]" and sys.argv[2:] == ["node"] for frame in frames):
        print(";".join(functions), row["count"])
