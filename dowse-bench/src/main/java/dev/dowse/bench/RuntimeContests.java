package dev.dowse.bench;

import static dev.dowse.bench.Contender.NOT_LOST;
import static dev.dowse.bench.Contender.UNCOUNTED;

import java.util.List;

/** What the frames of Java, Python and Node cost their programs. */
final class RuntimeContests {
    static final String SOURCES = "$ROOT/dowse-bench/src/main";
    static final String ASYNC_PROFILER = "-agentpath:$ROOT/dowse-bench/target/libasyncProfiler.so=start,event=cpu";

    private static final String JAVA = "$JAVA_HOME/bin/java -cp $ROOT/dowse-bench/target/jvm Loops ";
    private static final String PYTHON = "/usr/bin/python3 " + SOURCES + "/python/loops.py ";
    private static final String NODE = "node " + SOURCES + "/js/loops.js ";

    static final List<Contest> ALL = List.of(
            stacks("Java", JAVA),
            stacks("Python", PYTHON),
            stacks("Node", NODE),
            busy(
                    "Java",
                    JAVA,
                    150_000,
                    "async-profiler",
                    "JAVA_TOOL_OPTIONS=" + ASYNC_PROFILER + ",file=$OUT.txt $LOOP"),
            busy("Python", PYTHON, 5000, "py-spy", "$PY_SPY record -f raw -o $OUT -- $LOOP; test -s elapsed"),
            busy(
                    "Node",
                    NODE,
                    40_000,
                    "--cpu-prof",
                    "set -- $LOOP; shift; node --cpu-prof --cpu-prof-name $OUT \"$@\""));

    private RuntimeContests() {}

    private static Contest stacks(String language, String loops) {
        String tracer = "$DOWSE trace --stack -e write -o $OUT -- $LOOP 2>$OUT.log";
        return new Contest(
                "runtimes: a stack of 20 frames on each syscall, in " + language,
                loops + "stacks $COUNT elapsed",
                200_000,
                new Contender("dowse", tracer, NOT_LOST),
                new Contender("dowse on C", tracer, NOT_LOST)
                        .withLoop(Contest.loop("stacks"))
                        .withGoal(3));
    }

    /** Each profiler samples at its own default rate. */
    private static Contest busy(String language, String loops, long count, String peer, String byPeer) {
        return new Contest(
                "runtimes: a profile of a busy thread, in " + language,
                loops + "busy $COUNT elapsed",
                count,
                new Contender("dowse", "$DOWSE profile -o $OUT -- $LOOP 2>$OUT.log", NOT_LOST),
                new Contender(peer, byPeer, UNCOUNTED));
    }
}
