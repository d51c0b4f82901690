package dev.dowse.bench;

import static dev.dowse.bench.Contender.NOT_LOST;
import static dev.dowse.bench.Contender.UNCOUNTED;
import static dev.dowse.bench.Contender.attached;

import java.util.List;

/** What tracers cost real programs. */
final class WorkContests {
    private static final String RUNS = Contest.loop("runs");

    private static final String BUILD =
            RUNS + " make -s -B -j2 -f /dev/null CFLAGS=-O2 VPATH=$ROOT/dowse-e2e/src/test/c"
                    + " returns.o stacks.o waits.o workers.o scripted.o service.o markers.o inheritance.o";

    private static final String COUNTING = "tracepoint:raw_syscalls:sys_enter /pid == $PID/ { @[args->id] = count(); }";

    static final List<Contest> ALL = List.of(
            following("real work: a parallel C build", BUILD, 2),
            following("real work: Python's start-up", RUNS + " /usr/bin/python3 -c pass", 50),
            new Contest(
                    "real work: Redis's syscalls to a text file, for each request",
                    Contest.REDIS,
                    150_000,
                    attached("dowse", "$DOWSE trace -p $PID -o $OUT 2>$OUT.log", NOT_LOST),
                    attached("perf trace", "perf trace -p $PID -o $OUT", UNCOUNTED)
                            .withShare(0.3),
                    attached("strace", "strace -qq -f -p $PID -o $OUT", UNCOUNTED)
                            .withShare(0.1)),
            new Contest(
                    "real work: a summary of Redis's syscalls, for each request",
                    Contest.REDIS,
                    150_000,
                    attached("dowse", "$DOWSE trace -s -p $PID -o $OUT 2>$OUT.log", NOT_LOST),
                    attached("bpftrace", "bpftrace -o $OUT -e \"" + COUNTING + "\"", UNCOUNTED),
                    attached("syscount", "syscount -L -p $PID >$OUT", UNCOUNTED)));

    private WorkContests() {}

    /** All syscalls of a command and its children, to a text file. bpftrace and libbpf-tools cannot follow children. */
    private static Contest following(String name, String loop, int count) {
        return new Contest(
                name,
                loop,
                count,
                new Contender("dowse", "$DOWSE trace -o $OUT -- $LOOP 2>$OUT.log", NOT_LOST),
                new Contender("perf trace", "perf trace -o $OUT -- $LOOP", UNCOUNTED),
                new Contender("strace", "strace -f -o $OUT $LOOP", UNCOUNTED));
    }
}
