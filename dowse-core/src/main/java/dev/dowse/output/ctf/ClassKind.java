package dev.dowse.output.ctf;

import dev.dowse.event.EventType;
import dev.dowse.event.stream.SpanView;
import org.jspecify.annotations.Nullable;

/** What a class of events is. The metadata has these names, in lower case; a reader passes over any other. */
enum ClassKind {
    /** With the arguments. Unless it is unfinished, its exit is the next event. */
    SYSCALL_ENTRY("syscall_entry_%s", SpanView.Kind.SYSCALL),
    SYSCALL_EXIT("syscall_exit_%s", SpanView.Kind.SYSCALL),
    SYSCALL_PENDING("dowse_pending_%s", SpanView.Kind.SYSCALL),
    CALL_ENTRY("%s_entry", SpanView.Kind.CALL),
    CALL_EXIT("%s_return", SpanView.Kind.CALL),
    CALL_PENDING("dowse_pending_%s", SpanView.Kind.CALL),
    /** As {@link EventSink#nesting}. */
    CALL_BRACE("dowse_brace_%s", SpanView.Kind.CALL),
    PROBE("%s", SpanView.Kind.PROBE),
    /** Its last field is the result. */
    RETURN("%s_returned", SpanView.Kind.RETURN),
    USER_FAULT("x86_exceptions_page_fault_user"),
    KERNEL_FAULT("x86_exceptions_page_fault_kernel"),
    FORK("sched_process_fork"),
    EXEC("sched_process_exec"),
    EXIT("sched_process_exit"),
    SIGNAL("signal_deliver"),
    /** With the fields that the event describes. The metadata names its {@link EventType} in place of this kind. */
    DESCRIBED("dowse_%s"),
    LOST("dowse_lost"),
    NOTICE("dowse_notice"),
    FRAME("dowse_frame"),
    STACK("dowse_stack"),
    /** Never written. */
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

    /** Null unless it is an entry. */
    @Nullable
    ClassKind exit() {
        return this == SYSCALL_ENTRY ? SYSCALL_EXIT : this == CALL_ENTRY ? CALL_EXIT : null;
    }

    /** The name for other readers: LTTng's, where it has one. */
    String eventName(String subject) {
        return pattern.replace("%s", subject);
    }
}
