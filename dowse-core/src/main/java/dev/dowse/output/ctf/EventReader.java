package dev.dowse.output.ctf;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.EventType;
import dev.dowse.event.Location;
import dev.dowse.event.Origin;
import dev.dowse.event.Value;
import dev.dowse.event.Wait;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** Makes the events that are not spans. It is the mirror of {@link EventWriter}. */
final class EventReader {
    private static final Map<String, Activity> STATES = ClassLine.byName(Activity.values());

    private EventReader() {}

    static Event read(StoredEvent event, StackReader stacks) throws Damage {
        StoredFields fields = StoredFields.of(event);
        Origin origin = new Origin(
                        event.timeNanos(),
                        event.pid(),
                        event.tid(),
                        event.comm().text(),
                        event.cpu())
                .withStack(stacks.get(event.stack))
                .withInside(event.inside)
                .withProcessTitle(event.title)
                .withGoroutine(event.goroutine)
                .withContext(event.context());
        return switch (event.kind()) {
            case FORK -> new Event.Fork(origin, fields.id("child_pid"));
            case EXEC -> new Event.Exec(origin, fields.get("filename", Value.class), fields.get("argv", Value.class));
            case SIGNAL -> new Event.Signal(origin, fields.symbol("name"), fields.get("info", Value.Struct.class));
            case EXIT ->
                new Event.Exit(
                        origin,
                        fields.optionalId("code"),
                        fields.has("code") ? Optional.empty() : Optional.of(fields.symbol("signal")),
                        fields.truth("core_dumped"),
                        fields.amount("cpu_ns"));
            case USER_FAULT, KERNEL_FAULT ->
                new Event.Fault(
                        origin,
                        fields.truth("major"),
                        event.kind() == ClassKind.KERNEL_FAULT,
                        location("address", fields),
                        location("ip", fields));
            case DESCRIBED ->
                described(
                        requireNonNull(ClassLine.DESCRIBED.get(
                                event.type.subject.name().text())),
                        origin,
                        fields,
                        stacks);
            case LOST ->
                new Event.Lost(
                        fields.text("reason"),
                        fields.has("count") ? OptionalLong.of(fields.amount("count")) : OptionalLong.empty());
            case NOTICE -> new Event.Notice("while recording: " + fields.text("message"));
            default -> throw new IllegalArgumentException(event.kind() + " is no event of its own");
        };
    }

    /** Makes an event again from the fields that it has described. */
    private static Event described(EventType type, Origin origin, StoredFields fields, StackReader stacks)
            throws Damage {
        return switch (type) {
            case OFF_CPU ->
                new Event.OffCpu(origin, cause(fields, stacks), fields.amount("duration_ns"), runnable(fields));
            case SHORT_WAITS ->
                new Event.ShortWaits(
                        origin,
                        cause(fields, stacks),
                        fields.amount("count"),
                        fields.amount("duration_ns"),
                        runnable(fields));
            case SAMPLE -> new Event.Sample(origin, fields.amount("cpu_ns"));
            case UNSAMPLED -> new Event.Unsampled(origin, fields.amount("cpu_ns"));
            case REQUEST -> StoredRequest.read(origin, fields);
            case STALL -> throw new Damage("a stall is made from other events, and is never recorded");
            case FAULT, SIGNAL, FORK, EXEC, EXIT ->
                throw new Damage("an event of the kind '" + type.label() + "' lacks LTTng's layout");
        };
    }

    private static long runnable(StoredFields fields) throws Damage {
        return Math.min(fields.amount("runnable_ns"), fields.amount("duration_ns"));
    }

    private static Location location(String name, StoredFields fields) throws Damage {
        Optional<String> mapping = fields.optionalText(name + "_mapping");
        return new Location(
                fields.number(name),
                mapping,
                mapping.isPresent() && fields.has(name + "_offset")
                        ? OptionalLong.of(fields.number(name + "_offset"))
                        : OptionalLong.empty(),
                fields.optionalText(name + "_function"));
    }

    static Activity activity(StoredFields fields, String name) throws Damage {
        return Optional.ofNullable(STATES.get(fields.symbol(name))).orElseThrow(() -> StoredFields.wrong(name));
    }

    static Wait cause(StoredFields fields, StackReader stacks) throws Damage {
        Wait.Waker waker = !fields.has("waker_tid")
                ? null
                : new Wait.Waker(
                        fields.truth("waker_is_interrupt"),
                        fields.id("waker_pid"),
                        fields.id("waker_tid"),
                        fields.text("waker_comm"),
                        Optional.ofNullable(stacks.get(fields.has("waker_stack") ? fields.number("waker_stack") : -1)));
        return new Wait(
                activity(fields, "state"),
                fields.optionalText("syscall"),
                fields.optionalText("awaited"),
                fields.has("variable")
                        ? Optional.of(new Wait.Variable(fields.text("variable"), fields.amount("variable_offset")))
                        : Optional.empty(),
                Optional.ofNullable(waker));
    }
}
