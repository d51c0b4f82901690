package dev.dowse.request;

import static dev.dowse.request.Conflicts.require;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Everything that a trace is asked to do. It is immutable. Each setting is explained on the {@link Builder}.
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
    private static final int USUAL_BUFFER_LIMIT = 32;
    private static final int USUAL_TEXT_LIMIT = 256;
    private static final long MIN_BUFFER = 64 << 10;
    private static final long MAX_BUFFER = 4L << 30;

    /** What is traced in the target's new children. */
    public enum Children {
        NOTHING,
        /** All but probes in user code. */
        SYSCALLS,
        /** This needs breakpoints in every process that maps a probed file, which slows those processes too. */
        EVERYTHING
    }

    /** How a summary's rows are divided. */
    public enum Grouping {
        TOGETHER,
        BY_PROCESS,
        BY_THREAD
    }

    /** How returns are caught. */
    public enum Returns {
        /** By breakpoints on the instructions that leave the function. */
        SAFE,
        /** By the kernel, which replaces the return address. It costs less, and is refused where it is known to kill. */
        TRAMPOLINE
    }

    private final Settings settings;

    private Request(Settings settings) {
        this.settings = settings;
    }

    public static Builder builder() {
        return new Builder();
    }

    /** Empty if the target is the command that is launched. */
    public Optional<Target> target() {
        return Optional.ofNullable(settings.target);
    }

    public List<EventSpec> events() {
        return settings.events;
    }

    public Children children() {
        Children usual = settings.target == null ? Children.SYSCALLS : Children.NOTHING;
        return settings.children == null ? usual : settings.children;
    }

    public Optional<Duration> timeLimit() {
        return Optional.ofNullable(settings.timeLimit);
    }

    public long maxEvents() {
        return settings.maxEvents;
    }

    public OptionalLong bufferSize() {
        return settings.bufferSize == 0 ? OptionalLong.empty() : OptionalLong.of(settings.bufferSize);
    }

    public int stringLimit() {
        return settings.stringLimit < 0 ? USUAL_BUFFER_LIMIT : settings.stringLimit;
    }

    /** The limit for the strings of probes. */
    public int textLimit() {
        return settings.stringLimit < 0 ? USUAL_TEXT_LIMIT : settings.stringLimit;
    }

    public Returns returns() {
        return settings.returns;
    }

    public boolean exactSites() {
        return settings.exactSites;
    }

    public DebugFiles debugFiles() {
        return settings.debugFiles;
    }

    public boolean userStacks() {
        return settings.userStacks;
    }

    public boolean kernelStacks() {
        return settings.kernelStacks;
    }

    /** Of either kind. */
    public boolean takesStacks() {
        return settings.userStacks || settings.kernelStacks;
    }

    public int maxStack() {
        return settings.maxStack;
    }

    public boolean asksJvms() {
        return settings.asksJvms;
    }

    public boolean offCpu() {
        return settings.offCpu || (settings.profiles && !settings.onCpu);
    }

    public boolean onCpu() {
        return settings.onCpu || (settings.profiles && !settings.offCpu);
    }

    public OptionalInt frequency() {
        return settings.frequency == 0 ? OptionalInt.empty() : OptionalInt.of(settings.frequency);
    }

    public Optional<Duration> longWaits() {
        return Optional.ofNullable(settings.longWaits);
    }

    public boolean wakerStacks() {
        return settings.wakerStacks;
    }

    public boolean profiles() {
        return settings.profiles;
    }

    public List<EventSpec.Probe> inside() {
        return settings.inside;
    }

    /** The names that were given to {@link Builder#context}, other than those of stacks. */
    public List<String> context() {
        return settings.context;
    }

    public boolean nests() {
        return settings.nests;
    }

    public List<EventSpec.Probe.Argument> groupValues() {
        return settings.groupValues;
    }

    public Consumer<String> warnings() {
        return settings.warnings;
    }

    public Duration minDuration() {
        return settings.minDuration;
    }

    public Duration syscallPeriod() {
        return settings.syscallPeriod;
    }

    public boolean failuresOnly() {
        return settings.failuresOnly;
    }

    public List<String> errors() {
        return settings.errors;
    }

    public List<String> comms() {
        return settings.comms;
    }

    public List<Integer> excludedPids() {
        return settings.excludedPids;
    }

    public List<Path> paths() {
        return settings.paths;
    }

    public boolean deliversEvents() {
        return !settings.profiles && (settings.summary == null || settings.eventsBesideSummary);
    }

    public Optional<Grouping> summary() {
        return Optional.ofNullable(settings.summary);
    }

    public Optional<Duration> summaryInterval() {
        return Optional.ofNullable(settings.summaryInterval);
    }

    /** A setting that is out of range throws {@link RequestException} at once. */
    public static final class Builder {
        private final Settings settings = new Settings();

        private Builder() {}

        /** Whose events to take. Without it, those of the command that is launched. */
        public Builder target(Target target) {
            settings.target = target;
            return this;
        }

        /** Adds events, in the syntax of {@code -e}. With none, and no waits or samples, every syscall is traced. */
        public Builder event(String list) {
            settings.events = Stream.concat(settings.events.stream(), EventSpec.parse(list).stream())
                    .distinct()
                    .toList();
            return this;
        }

        /** By default, syscalls for a command and nothing for a running process. */
        public Builder children(Children children) {
            settings.children = children;
            return this;
        }

        /** Stops after this long. */
        public Builder timeLimit(Duration limit) {
            settings.timeLimit = positive("the time limit", limit);
            return this;
        }

        /** Stops once this many events have been delivered. */
        public Builder maxEvents(long count) {
            require(count > 0, "the number of events to stop at is " + count + "; give 1 or more");
            settings.maxEvents = count;
            return this;
        }

        /** The size of the kernel's buffers, all together. It is rounded up to a power of two. */
        public Builder bufferSize(long bytes) {
            require(bytes > 0 && bytes <= MAX_BUFFER, "the buffer size is " + bytes + " bytes; give 64K to 4G");
            settings.bufferSize = Math.max(bytes, MIN_BUFFER);
            return this;
        }

        /**
         * How many bytes to take of a buffer (32 by default) and of a probe's string (256; at most 4,096). A syscall's paths and exec's arguments are not cut by it.
         */
        public Builder stringLimit(int bytes) {
            require(
                    bytes >= 0 && bytes <= MAX_STRING_LIMIT,
                    "the string limit is " + bytes + "; give 0 to " + MAX_STRING_LIMIT);
            settings.stringLimit = bytes;
            return this;
        }

        /** Keeps only the syscalls and calls that took at least this long. */
        public Builder minDuration(Duration least) {
            settings.minDuration = least.isZero() ? least : positive("the least duration", least);
            return this;
        }

        /** Samples: takes at most one syscall on each CPU in each period. A summary still counts them all. */
        public Builder syscallPeriod(Duration period) {
            settings.syscallPeriod = period.isZero() ? period : positive("the syscall period", period);
            return this;
        }

        /** Keeps only the syscalls that failed. */
        public Builder failuresOnly() {
            settings.failuresOnly = true;
            return this;
        }

        /** Keeps only the syscalls that failed with one of these errors, such as {@code ENOENT}. */
        public Builder errors(Collection<String> names) {
            settings.errors = List.copyOf(names);
            return this;
        }

        /** Keeps only the threads that have one of these names, of which the kernel keeps 15 bytes. */
        public Builder comms(Collection<String> names) {
            settings.comms = List.copyOf(names);
            return this;
        }

        /** Leaves these processes out. */
        public Builder excludedPids(Collection<Integer> pids) {
            settings.excludedPids = List.copyOf(pids);
            return this;
        }

        /** Keeps only the syscalls that touch one of these paths or something below it, by name or by descriptor. */
        public Builder paths(Collection<Path> wanted) {
            settings.paths = List.copyOf(wanted);
            return this;
        }

        /** Counts and times the events, for a summary at the end; with {@code eventsToo} they are also delivered. */
        public Builder summary(Grouping grouping, boolean eventsToo) {
            settings.summary = grouping;
            settings.eventsBesideSummary = eventsToo;
            return this;
        }

        /** Divides the summary's rows of probes by values, given as in a probe's list: {@code size, name=str(arg1)}. */
        public Builder groupValues(String list) {
            settings.groupValues = new EventParser(list).arguments(list);
            require(
                    !settings.groupValues.isEmpty(),
                    "there is no value to divide the summary by; give pid, tid or an expression");
            return this;
        }

        /** {@link Returns#SAFE} by default. */
        public Builder returns(Returns how) {
            settings.returns = how;
            return this;
        }

        /** Keeps the breakpoint for a function's entry on its first instruction, even where a later one is cheaper. */
        public Builder exactSites() {
            settings.exactSites = true;
            return this;
        }

        /** Where else to look for lines, variables and the names of frames. */
        public Builder debugFiles(DebugFiles where) {
            settings.debugFiles = where;
            return this;
        }

        /** Gives each syscall, probe and fault the calls that led to it. A summary is then divided by them. */
        public Builder userStacks() {
            settings.userStacks = true;
            return this;
        }

        /** The same for the kernel's part of a stack. */
        public Builder kernelStacks() {
            settings.kernelStacks = true;
            return this;
        }

        /** How many frames of a user stack to keep; 8,192 by default. */
        public Builder maxStack(int frames) {
            require(frames > 0, "the number of frames to keep is " + frames + "; give 1 or more");
            settings.maxStack = frames;
            return this;
        }

        /** Asks the JVMs that stacks pass through to write the names of their compiled methods, about once a second. */
        public Builder askJvms() {
            settings.asksJvms = true;
            return this;
        }

        /** Accounts for all of each thread's time: its waits, summed unless they are {@linkplain #longWaits long}, and the rest. */
        public Builder offCpu() {
            settings.offCpu = true;
            return this;
        }

        /** Samples the threads that are running. */
        public Builder onCpu() {
            settings.onCpu = true;
            return this;
        }

        /** Samples a second on each CPU: by default 499, or 99 for a user, some CPUs or the machine. */
        public Builder frequency(int hertz) {
            require(
                    hertz > 0 && hertz <= MAX_FREQUENCY,
                    "the frequency is " + hertz + "; give 1 to " + MAX_FREQUENCY + " samples a second");
            settings.frequency = hertz;
            return this;
        }

        /** Makes an event of each wait that is at least this long. */
        public Builder longWaits(Duration least) {
            settings.longWaits = least.isZero() ? least : positive("the threshold for waits", least);
            return this;
        }

        /** Gives each wait the stack of the thread that ended it. */
        public Builder wakerStacks() {
            settings.wakerStacks = true;
            return this;
        }

        /** Adds up waits and samples into a profile at the end, and delivers only the long waits. It takes both unless one is asked for. */
        public Builder profile() {
            settings.profiles = true;
            return this;
        }

        /** Keeps only what happens during calls of {@code OBJECT:FUNCTION}, or of any other that is given so. It can be a glob, and have a filter. */
        public Builder inside(String function) {
            settings.inside = Stream.concat(settings.inside.stream(), new EventParser(function).calls().stream())
                    .distinct()
                    .toList();
            return this;
        }

        /** Adds fields to each event, as {@code --context} does: {@code ppid,uid,perf:thread:page-faults}. */
        public Builder context(String list) {
            for (String item : list.split(",", -1)) {
                switch (item.strip()) {
                    case "ustack", "callstack-user" -> userStacks();
                    case "kstack", "callstack-kernel" -> kernelStacks();
                    case String name ->
                        settings.context = Stream.concat(settings.context.stream(), Stream.of(name))
                                .distinct()
                                .toList();
                }
            }
            return this;
        }

        /** Has the outputs show how calls nest. It doubles the records that calls send. */
        public Builder nesting() {
            settings.nests = true;
            return this;
        }

        /** Who is warned of a slow attachment, of a stalled callback, and of what a summary or a profile lacks; by default the logger {@code dev.dowse}. */
        public Builder warnings(Consumer<String> receiver) {
            settings.warnings = receiver;
            return this;
        }

        /** Also gives a summary of each interval as it ends. */
        public Builder summaryInterval(Duration interval) {
            require(interval.toMillis() >= 100, "the interval is " + interval.toMillis() + " ms; give 100ms or more");
            settings.summaryInterval = positive("the interval", interval);
            return this;
        }

        /**
         * The builder can be used again.
         *
         * @throws RequestException if two settings do not go together
         */
        public Request build() {
            Request request = new Request(settings.copy());
            Conflicts.refuse(request);
            return request;
        }

        private static Duration positive(String what, Duration value) {
            require(value.isPositive() && value.toDays() < 36_500, what + " must be above zero and under 100 years");
            return value;
        }
    }
}
