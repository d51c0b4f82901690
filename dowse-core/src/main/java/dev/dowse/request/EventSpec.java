package dev.dowse.request;

import java.util.List;
import java.util.Optional;

/** One item of an event list, parsed but not yet looked up. */
public sealed interface EventSpec {
    /** Parses what follows {@code -e}, such as {@code openat,close} or {@code call:libc:malloc}. */
    static List<EventSpec> parse(String text) {
        return new EventParser(text).parse();
    }

    /** Syscalls by name, glob, {@code %class} or {@code /regex}; to be taken, or left out. */
    record Syscalls(String pattern, boolean excluded, Optional<String> filter) implements EventSpec {
        public Syscalls(String pattern, boolean excluded) {
            this(pattern, excluded, Optional.empty());
        }
    }

    /**
     * A place in user code, or in the kernel.
     *
     * @param showsParameters true if there was no list of values, not even an empty one
     */
    record Probe(
            Kind kind,
            String object,
            String where,
            List<Argument> arguments,
            boolean showsParameters,
            Optional<String> filter)
            implements EventSpec {
        public Probe {
            arguments = List.copyOf(arguments);
        }

        /** Parses a pattern of {@code dowse list}: a probe whose kind, and whose place, can be left out. */
        public static Probe pattern(String text) {
            return new EventParser(text).pattern();
        }

        /** This probe without its object and its place. */
        public Probe anywhere() {
            return new Probe(kind, "", "", arguments, showsParameters, filter);
        }

        public enum Kind {
            UPROBE,
            URETPROBE,
            CALL,
            USDT,
            /** A kernel tracepoint. The probe's object is the tracepoint's subsystem. */
            TRACEPOINT,
            /** A kernel function's entry. The probe's object is {@code kernel}, as it is for a kretprobe. */
            KPROBE,
            KRETPROBE,
            /** A call that is no event, but during which other events are kept. */
            INSIDE;

            /** Whether this kind follows a call in user code to its return. */
            public boolean returns() {
                return this == URETPROBE || this == CALL || this == INSIDE;
            }

            public boolean isInKernel() {
                return this == TRACEPOINT || this == KPROBE || this == KRETPROBE;
            }
        }

        /** A value to show, and the name to show it under. */
        public record Argument(String name, String expression) {}
    }

    /** The time from one probe's hit to another's in the same thread or goroutine. It is reported as a call. */
    record Between(Probe start, Probe end) implements EventSpec {
        /** The name of a value that tells the hits of such probes, which no name that users give can be. */
        public static final String MARK = "@between";

        /** The call that a recording has for this event. */
        public Probe asCall() {
            return new Probe(
                    Probe.Kind.CALL,
                    start.object(),
                    start.where() + "..*" + end.where().substring(end.where().indexOf(':') + 1),
                    List.of(),
                    start.showsParameters(),
                    start.filter());
        }
    }

    /** Requests that are served or made: of one protocol, or else of all. */
    record Requests(Optional<String> protocol, Optional<String> filter) implements EventSpec {
        public static final List<String> PROTOCOLS = List.of("http", "postgres", "mysql", "redis", "dns");
        public static final Requests ALL = new Requests(Optional.empty(), Optional.empty());

        public boolean has(String name) {
            return protocol.isEmpty() || protocol.get().equals(name);
        }
    }

    /** Major or minor page faults. */
    record Faults(boolean major) implements EventSpec {}
}
