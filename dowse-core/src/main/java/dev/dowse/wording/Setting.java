package dev.dowse.wording;

import java.util.function.Function;

/**
 * What a message can tell its reader to use. Each is written as the library's method, unless the process is a front end
 * with names of its own, as the command is.
 */
public enum Setting {
    EVENT("event(...)"),
    PROCESS("Target.process(...)"),
    ONE_PROCESS("Target.process(%s)"),
    ONE_THREAD("a Target.Running with the thread %s"),
    CGROUP("Target.Cgroup"),
    SOME_TARGET("launch a command, or give the request a target(...)"),
    FOLLOW("children(EVERYTHING)"),
    INSIDE("inside(...)"),
    PATHS("paths(...)"),
    FAILURES_ONLY("failuresOnly()"),
    ERRORS("errors(...)"),
    MIN_DURATION("minDuration(...)"),
    SYSCALL_PERIOD("syscallPeriod(...)"),
    MAX_EVENTS("maxEvents(...)"),
    TIME_LIMIT("timeLimit(...)"),
    USER_STACKS("userStacks()"),
    PAYLOADS("payloads()"),
    MAX_STACK("maxStack(...)"),
    NESTING("nesting()"),
    SUMMARY("summary(...)"),
    SUMMARY_WITH_EVENTS("summary(grouping, true)"),
    GROUP_VALUES("groupValues(...)"),
    SAMPLED_BYTES("sampledBytes(...)"),
    SUM("sum(...)"),
    STALLS("stalls(...)"),
    SUMMARY_INTERVAL("summaryInterval(...)"),
    PROFILE("profile()"),
    FOCUS("focus(...)"),
    OFF_CPU("offCpu()"),
    ON_CPU("onCpu()"),
    FREQUENCY("frequency(...)"),
    LONG_WAITS("longWaits(...)"),
    WAKER_STACKS("wakerStacks()"),
    BUFFER_SIZE("bufferSize(...)"),
    STRING_LIMIT("stringLimit(...)"),
    TRAMPOLINE("returns(TRAMPOLINE)"),
    SAFE_RETURNS("returns(SAFE)"),
    PATCH("patch()"),
    DEBUG_FOLDER("debugFiles(...)"),
    DEBUG_FILES("debugFiles(...)"),
    SCRIPT_STRING_LIMIT("withStringLimit(...)"),
    MAP_KEYS("withMapKeys(...)"),
    SCRIPT_COMMAND("launch(...)"),
    RECORDER("a Recorder"),
    REPLACING("replacing()"),
    ROTATION("withRotation(...)"),
    KEPT_PIECES("withKeptPieces(...)"),
    FLIGHT_SIZE("the size of FlightRecorder.keeping(...)"),
    FROM_AND_TO("from(...) and to(...)"),
    ANOTHER_PATH("another path"),
    NEW_DIRECTORY("a new directory"),
    ALL_ROWS("a larger withSummaryRows(...)"),
    IDLE_THREADS("withIdleThreads()"),
    TOP_STACKS("withTopStacks(N)"),
    HTML("Output.html(...)"),
    JSON("Output.json(...)"),
    HOST_CHECK("Host.check()"),
    CATALOG("Catalog.list(...)"),
    LIST("Catalog.list(\"%s\")"),
    STACK_TRIAL("a trace of it with userStacks()");

    private static volatile Function<Setting, String> spelling = setting -> setting.method;

    private final String method;

    Setting(String method) {
        this.method = method;
    }

    /** A front end calls this before anything else, since some messages are made only once. */
    public static void spellAs(Function<Setting, String> names) {
        spelling = names;
    }

    /** The name of a setting that takes a value, with that value in it. */
    public String with(Object value) {
        return toString().formatted(value);
    }

    @Override
    public String toString() {
        return spelling.apply(this);
    }
}
