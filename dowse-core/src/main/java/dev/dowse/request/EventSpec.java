package dev.dowse.request;

import java.util.List;

/** One item of an event list, parsed but not yet looked up. */
public sealed interface EventSpec {
    /** Parses what follows {@code -e}, such as {@code openat,close} or {@code call:libc:malloc}. */
    static List<EventSpec> parse(String text) {
        return new EventParser(text).parse();
    }

    /** Syscalls by name, glob, {@code %class} or {@code /regex}; to be taken, or left out. */
    record Syscalls(String pattern, boolean excluded) implements EventSpec {}

    /** A place in user code. */
    record Probe(Kind kind, String object, String where, List<Argument> arguments) implements EventSpec {
        public Probe {
            arguments = List.copyOf(arguments);
        }

        public enum Kind {
            UPROBE,
            URETPROBE,
            CALL
        }

        /** A value to show, and the name to show it under. */
        public record Argument(String name, String expression) {}
    }

    /** Major or minor page faults. */
    record Faults(boolean major) implements EventSpec {}
}
