package dev.dowse.request;

import dev.dowse.event.Workload;
import dev.dowse.wording.Setting;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;

/**
 * Everything that a trace is asked to do: whose events to take, which ones, and in what {@link Mode}. It is immutable.
 * Each setting is explained on the {@link Builder}.
 *
 * {@snippet :
 * Request slowOpens = Request.builder()
 *         .target(Target.process(4711))
 *         .event("openat")
 *         .minDuration(Duration.ofMillis(10))
 *         .userStacks()
 *         .build();
 * }
 */
public final class Request {
    /** The most that {@link Builder#stringLimit} can be. */
    public static final int MAX_STRING_LIMIT = 16_000;

    private static final int MAX_FREQUENCY = 10_000;
    private static final int MAX_SAMPLED = 1 << 30;
    private static final long MIN_BUFFER = 64 << 10;
    private static final long MAX_BUFFER = 4L << 30;

    /** What is traced in the target's descendants: in those that a running process has already, and in new ones. */
    public enum Children {
        NOTHING,
        /** Everything is traced but probes in user code. */
        SYSCALLS,
        /**
         * Everything is traced. This needs breakpoints in every process that maps a probed file, which slows those
         * processes too.
         */
        EVERYTHING
    }

    /** How a summary's rows, or a profile's lines, are divided. */
    public enum Grouping {
        TOGETHER,
        BY_PROCESS,
        BY_THREAD,
        BY_UNIT,
        BY_CONTAINER,
        BY_POD;

        /** The part of a workload that it divides by, which a profile's request has to have in its context. */
        public Optional<String> part() {
            return Optional.of(name().substring("BY_".length()).toLowerCase(Locale.ROOT))
                    .filter(Workload.PARTS::contains);
        }
    }

    /** How returns are caught. */
    public enum Returns {
        /** Returns are caught by breakpoints on the instructions that leave the function. */
        SAFE,
        /**
         * Returns are caught by the kernel, which replaces the return address. It costs less, and is refused where it
         * is known to kill.
         */
        TRAMPOLINE
    }

    private final Targeting targeting;
    private final Selection selection;
    private final Details details;
    private final ThreadTime time;
    private final Mode mode;
    private final Tuning tuning;

    private Request(
            Targeting targeting, Selection selection, Details details, ThreadTime time, Mode mode, Tuning tuning) {
        this.targeting = targeting;
        this.selection = selection;
        this.details = details;
        this.time = time;
        this.mode = mode;
        this.tuning = tuning;
    }

    public static Builder builder() {
        return new Builder();
    }

    public Targeting targeting() {
        return targeting;
    }

    public Selection selection() {
        return selection;
    }

    public Details details() {
        return details;
    }

    public ThreadTime time() {
        return time;
    }

    public Mode mode() {
        return mode;
    }

    public Tuning tuning() {
        return tuning;
    }

    /** Builds a request. A setting that is out of range throws {@link RequestException} at once. */
    public static final class Builder {
        private final Targeting.Draft targeting = new Targeting.Draft();
        private final Selection.Draft selection = new Selection.Draft();
        private final Details.Draft details = new Details.Draft();
        private final ThreadTime.Draft time = new ThreadTime.Draft();
        private final ModeDraft mode = new ModeDraft();
        private final Tuning.Draft tuning = new Tuning.Draft();

        private Builder() {}

        /** Sets whose events to take. Without a target, they are those of the command that is launched. */
        public Builder target(Target target) {
            targeting.target = target;
            return this;
        }

        /** Adds events, in the syntax of {@code -e}. With none, and no waits or samples, every syscall is traced. */
        public Builder event(String list) {
            selection.events = Stream.concat(selection.events.stream(), EventSpec.parse(list).stream())
                    .distinct()
                    .toList();
            return this;
        }

        /**
         * Sets what is traced in descendants: by default, syscalls for a command and nothing for a running process.
         */
        public Builder children(Children children) {
            targeting.children = children;
            return this;
        }

        /** Stops after this long. */
        public Builder timeLimit(Duration limit) {
            tuning.timeLimit = positive("the time limit", limit);
            return this;
        }

        /** Stops once this many events have been delivered. */
        public Builder maxEvents(long count) {
            require(count > 0, "the number of events to stop at is " + count + "; give 1 or more");
            mode.maxEvents = count;
            return this;
        }

        /** Sets the size of the kernel's buffers, all together. It is rounded up to a power of two. */
        public Builder bufferSize(long bytes) {
            require(bytes > 0 && bytes <= MAX_BUFFER, "the buffer size is " + bytes + " bytes; give 64K to 4G");
            tuning.bufferSize = OptionalLong.of(Math.max(bytes, MIN_BUFFER));
            return this;
        }

        /**
         * Lets events wait in the kernel for this long, in place of 20 ms, so that a trace of few events takes less CPU
         * time. Buffers that fill, and a flush, are still served at once.
         */
        public Builder latency(Duration most) {
            require(
                    most.toMillis() >= 20 && most.toSeconds() < 10,
                    "the latency is " + most.toMillis() + " ms; give from 20ms to under 10s");
            tuning.latency = Optional.of(most);
            return this;
        }

        /**
         * Sets how many bytes to take of a buffer (32 by default) and of a probe's string (256; at most 4,096). A
         * syscall's paths and exec's arguments are not cut by it.
         */
        public Builder stringLimit(int bytes) {
            require(
                    bytes >= 0 && bytes <= MAX_STRING_LIMIT,
                    "the string limit is " + bytes + "; give 0 to " + MAX_STRING_LIMIT);
            tuning.stringLimit = tuning.textLimit = bytes;
            return this;
        }

        /** Keeps only the syscalls, calls and requests that took at least this long. */
        public Builder minDuration(Duration least) {
            selection.minDuration = least.isZero() ? least : positive("the least duration", least);
            return this;
        }

        /** Samples syscalls: takes at most one syscall on each CPU in each period. A summary still counts them all. */
        public Builder syscallPeriod(Duration period) {
            selection.syscallPeriod = period.isZero() ? period : positive("the syscall period", period);
            return this;
        }

        /** Keeps only the syscalls and requests that failed. */
        public Builder failuresOnly() {
            selection.failuresOnly = true;
            return this;
        }

        /** Keeps only the syscalls that failed with one of these errors, such as {@code ENOENT}. */
        public Builder errors(Collection<String> names) {
            selection.errors = List.copyOf(names);
            return this;
        }

        /** Keeps only the threads that have one of these names, of which the kernel keeps 15 bytes. */
        public Builder comms(Collection<String> names) {
            targeting.comms = List.copyOf(names);
            return this;
        }

        /** Leaves these processes out. */
        public Builder excludedPids(Collection<Integer> pids) {
            targeting.excludedPids = List.copyOf(pids);
            return this;
        }

        /** Keeps only the syscalls that touch one of these paths or something below it, by name or by descriptor. */
        public Builder paths(Collection<Path> wanted) {
            selection.paths = List.copyOf(wanted);
            return this;
        }

        /** Counts and times the events, for a summary at the end; with {@code eventsToo} they are also delivered. */
        public Builder summary(Grouping grouping, boolean eventsToo) {
            mode.summary = grouping.part().isPresent() ? Grouping.TOGETHER : grouping;
            grouping.part().ifPresent(this::groupValues);
            mode.eventsBesideSummary = eventsToo;
            return this;
        }

        /**
         * Divides the summary's rows by values, given as in a probe's list: {@code size, name=str(arg1)}. A syscall has its
         * arguments, {@code ret}, {@code fd}, {@code path} and {@code peer}. Every event has {@code unit}, {@code container}
         * and {@code pod}, which this adds to the context.
         */
        public Builder groupValues(String list) {
            mode.groupValues = new EventParser(list).arguments(list);
            require(
                    !mode.groupValues.isEmpty(),
                    "there is no value to divide the summary by; give pid, tid or an expression");
            mode.groupValues.stream()
                    .map(EventSpec.Probe.Argument::expression)
                    .filter(Workload.PARTS::contains)
                    .forEach(this::context);
            return this;
        }

        /** Adds up a value in each of the summary's rows, such as {@code ret} or {@code size}, and orders them by it. */
        public Builder sum(String expression) {
            require(!expression.isBlank(), "there is no value to add up; give an expression, such as ret or size");
            mode.sum = expression.strip();
            return this;
        }

        /** Sets how returns are caught; {@link Returns#SAFE} by default. */
        public Builder returns(Returns how) {
            tuning.returns = how;
            return this;
        }

        /** Keeps the breakpoint for a function's entry on its first instruction, even where a later one is cheaper. */
        public Builder exactSites() {
            tuning.exactSites = true;
            return this;
        }

        /**
         * Serves {@code call:} and {@code uprobe:} by jumps to code that is put into the target, which cost far less
         * than breakpoints. The target is stopped briefly as tracing begins and ends. What patches cannot serve gets a
         * breakpoint, and a notice says why.
         */
        public Builder patch() {
            tuning.patches = true;
            return this;
        }

        /** Sets where else to look for lines, variables and the names of frames. */
        public Builder debugFiles(DebugFiles where) {
            tuning.debugFiles = where;
            return this;
        }

        /** Gives each syscall, probe and fault the calls that led to it. A summary is then divided by them. */
        public Builder userStacks() {
            details.userStacks = true;
            return this;
        }

        /** Like {@link #userStacks}, for the kernel's part of a stack. */
        public Builder kernelStacks() {
            details.kernelStacks = true;
            return this;
        }

        /** Gives requests their query strings, headers, SQL literals and Redis values, any of which can be secret. */
        public Builder payloads() {
            details.payloads = true;
            return this;
        }

        /** Sets how many frames of a user stack to keep; 8,192 by default. */
        public Builder maxStack(int frames) {
            require(frames > 0, "the number of frames to keep is " + frames + "; give 1 or more");
            tuning.maxStack = frames;
            return this;
        }

        /** Keeps an interpreter's or a VM's own native frames in the stacks that have frames of its program. */
        public Builder nativeFrames() {
            tuning.keepsRuntimeFrames = true;
            return this;
        }

        /**
         * Accounts for all of each thread's time: its waits, summed unless they are {@linkplain #longWaits long}, and
         * the rest.
         */
        public Builder offCpu() {
            time.offCpu = true;
            return this;
        }

        /** Samples the threads that are running. */
        public Builder onCpu() {
            time.onCpu = true;
            return this;
        }

        /**
         * Sets how many samples to take a second on each CPU: by default 499, or 99 for a user, some CPUs or the
         * machine.
         */
        public Builder frequency(int hertz) {
            require(
                    hertz > 0 && hertz <= MAX_FREQUENCY,
                    "the frequency is " + hertz + "; give 1 to " + MAX_FREQUENCY + " samples a second");
            time.frequency = OptionalInt.of(hertz);
            return this;
        }

        /** Makes an event of each wait that is at least this long. */
        public Builder longWaits(Duration least) {
            time.longWaits = least.isZero() ? least : positive("the threshold for waits", least);
            return this;
        }

        /** Gives each wait the stack of the thread that ended it. */
        public Builder wakerStacks() {
            time.wakerStacks = true;
            return this;
        }

        /**
         * Adds up waits and samples into a profile at the end, and delivers only the long waits. It takes both unless
         * one is asked for.
         */
        public Builder profile() {
            mode.profiles = true;
            return this;
        }

        /**
         * Makes a {@linkplain #profile profile} of only the stalls of event loops, and an event of each: the times that a
         * loop stays away from its poll for at least this long.
         */
        public Builder stalls(Duration least) {
            mode.stalls = positive("the length of a stall", least);
            return profile();
        }

        /**
         * Gives every thread's stack as the trace ends, with what it waits for and any deadlock. A trace of a running
         * target then ends at once, unless it has a {@linkplain #timeLimit time limit} or a command.
         */
        public Builder threadDump() {
            mode.analyse(new Mode.Threads());
            return this;
        }

        /**
         * Follows blocks of memory, mappings and descriptors, and gives at the end those that have not been given back. An
         * {@linkplain #summaryInterval interval} also gives them so far. Children are left out unless they are asked for.
         */
        public Builder leaks() {
            mode.analyse(new Mode.Leaks(Optional.empty(), 0));
            return this;
        }

        /** Has {@link #leaks} follow one block for about each so many bytes, and estimate the rest. */
        public Builder sampledBytes(long bytes) {
            require(bytes > 0 && bytes <= MAX_SAMPLED, "the bytes between samples are " + bytes + "; give 1 to 1G");
            mode.sampledBytes = (int) bytes;
            return this;
        }

        /** Gives an overview of each interval as it ends: its threads, functions, syscalls, waits and requests. */
        public Builder overview(Duration interval) {
            mode.analyse(new Mode.Top(interval(interval)));
            return this;
        }

        /** Adds up the waits for locks, and gives at the end who waited for each and who held it. */
        public Builder locks() {
            mode.analyse(new Mode.Locks());
            return this;
        }

        /**
         * Keeps only a profile's stacks that pass through a function, or a source file, in whose name this regular
         * expression is found.
         */
        public Builder focus(String regex) {
            try {
                mode.focus = Pattern.compile(regex);
            } catch (PatternSyntaxException e) {
                throw new RequestException(Setting.FOCUS + " '" + regex + "' is no regular expression ("
                        + e.getDescription() + "); write .* for any text, and \\ before a character such as ( or *");
            }
            return this;
        }

        /**
         * Keeps only what happens during calls of {@code OBJECT:FUNCTION}, or of any other that is given so. It can be
         * a glob, and have a filter. It can also name requests, as {@code http if path == "/orders"} does.
         */
        public Builder inside(String function) {
            selection.inside = Stream.concat(selection.inside.stream(), new EventParser(function).inside().stream())
                    .distinct()
                    .toList();
            return this;
        }

        /** Adds fields to each event, as {@code --context} does: {@code ppid,uid,perf:thread:page-faults}. */
        public Builder context(String list) {
            for (String item : list.split(",", -1)) {
                switch (item.strip()) {
                    case "ustack", "callstack-user" -> userStacks();
                    case "payloads" -> payloads();
                    case "kstack", "callstack-kernel" -> kernelStacks();
                    case String name ->
                        details.context = Stream.concat(details.context.stream(), Stream.of(name))
                                .distinct()
                                .toList();
                }
            }
            return this;
        }

        /** Has the outputs show how calls nest. It doubles the records that calls send. */
        public Builder nesting() {
            mode.nests = true;
            return this;
        }

        /**
         * Sets who is warned of a slow attachment, of a stalled callback, and of what a summary or a profile lacks; by
         * default the logger {@code dev.dowse}.
         */
        public Builder warnings(Consumer<String> receiver) {
            tuning.warnings = receiver;
            return this;
        }

        /**
         * Also gives a summary of each interval as it ends. A {@linkplain #profile profile} is given for each interval in
         * place of the whole, so that a callback's trace keeps nothing from one to the next.
         */
        public Builder summaryInterval(Duration interval) {
            mode.summaryInterval = interval(interval);
            return this;
        }

        /**
         * Makes the request. The builder can be used again.
         *
         * @throws RequestException if two settings do not go together
         */
        public Request build() {
            Selection selected = selection.finish();
            Details detailed = details.finish();
            Mode chosen = mode.finish(selected, detailed);
            return new Request(
                    targeting.finish(chosen), selected, detailed, time.finish(chosen), chosen, tuning.finish());
        }

        private static void require(boolean condition, String problem) {
            if (!condition) {
                throw new RequestException(problem);
            }
        }

        private static Duration interval(Duration interval) {
            require(interval.toMillis() >= 100, "the interval is " + interval.toMillis() + " ms; give 100ms or more");
            return positive("the interval", interval);
        }

        private static Duration positive(String what, Duration value) {
            require(value.isPositive() && value.toDays() < 36_500, what + " must be above zero and under 100 years");
            return value;
        }
    }
}
