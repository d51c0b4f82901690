package dev.dowse.output.ctf;

import dev.dowse.event.EventType;
import dev.dowse.event.stream.SpanView;
import org.jspecify.annotations.Nullable;

/** What a class of events is. The metadata has these names, in lower case; a reader passes over any other. */
enum ClassKind {
    /** A syscall's entry, with the arguments. Unless the syscall is unfinished, its exit is the next event. */
    SYSCALL_ENTRY("syscall_entry_%s", SpanView.Kind.SYSCALL),
    SYSCALL_EXIT("syscall_exit_%s", SpanView.Kind.SYSCALL),
    SYSCALL_PENDING("dowse_pending_%s", SpanView.Kind.SYSCALL),
    CALL_ENTRY("%s_entry", SpanView.Kind.CALL),
    CALL_EXIT("%s_return", SpanView.Kind.CALL),
    CALL_PENDING("dowse_pending_%s", SpanView.Kind.CALL),
    /** A brace of a call that is not itself an event; see {@link EventSink#nesting}. */
    CALL_BRACE("dowse_brace_%s", SpanView.Kind.CALL),
    PROBE("%s", SpanView.Kind.PROBE),
    /** A function's return, whose last field is the result. */
    RETURN("%s_returned", SpanView.Kind.RETURN),
    USER_FAULT("x86_exceptions_page_fault_user"),
    KERNEL_FAULT("x86_exceptions_page_fault_kernel"),
    FORK("sched_process_fork"),
    EXEC("sched_process_exec"),
    EXIT("sched_process_exit"),
    SIGNAL("signal_deliver"),
    /** An event with the fields that it describes. The metadata names its {@link EventType} in place of this kind. */
    DESCRIBED("dowse_%s"),
    LOST("dowse_lost"),
    NOTICE("dowse_notice"),
    FRAME("dowse_frame"),
    STACK("dowse_stack"),
    /** A part of the next {@link #PROFILE}. A thread's rows follow each other, and its first says what it is. */
    PROFILE_ROW("dowse_profile_row"),
    /** The end of an interval, after its rows. */
    PROFILE("dowse_profile"),
    WORKLOAD("dowse_workload"),
    /** A kind that this release does not know. It is never written. */
    UNKNOWN("");

    private final String pattern;
    final SpanView.@Nullable Kind span;

    ClassKind(String pattern, SpanView.@Nullable Kind span) {
        this.pattern = pattern;
        this.span = span;
    }

    ClassKind(String name) {
        this(name, null);
    }

    boolean isPending() {
        return this == SYSCALL_PENDING || this == CALL_PENDING;
    }

    /** The kind of this entry's exit; null unless this kind is an entry. */
    @Nullable
    ClassKind exit() {
        return this == SYSCALL_ENTRY ? SYSCALL_EXIT : this == CALL_ENTRY ? CALL_EXIT : null;
    }

    /** The name for other readers: LTTng's, where it has one. */
    String eventName(String subject) {
        return pattern.replace("%s", subject);
    }
}
