package dev.dowse.output.ctf;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.EventType;
import dev.dowse.event.Location;
import dev.dowse.event.Origin;
import dev.dowse.event.Value;
import dev.dowse.event.Wait;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** Makes the events that are not spans. It is the mirror of {@link EventWriter}. */
final class EventReader {
    private static final Map<String, Activity> STATES = ClassLine.byName(Activity.values());

    private EventReader() {}

    static Event read(StoredEvent event, StackReader stacks) throws IOException {
        StoredFields fields = StoredFields.of(event);
        Origin origin = new Origin(
                        event.timeNanos(),
                        event.pid(),
                        event.tid(),
                        event.comm().text(),
                        event.cpu())
                .withStack(stacks.get(event.stack))
                .withInside(event.inside)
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
            case DESCRIBED -> described(event, new Described(origin, fields, stacks));
            case LOST ->
                new Event.Lost(
                        fields.text("reason"),
                        fields.has("count") ? OptionalLong.of(fields.amount("count")) : OptionalLong.empty());
            case NOTICE -> new Event.Notice("while recording: " + fields.text("message"));
            default -> throw new IllegalArgumentException(event.kind() + " is no event of its own");
        };
    }

    private static Event described(StoredEvent event, Described stored) throws IOException {
        return requireNonNull(ClassLine.DESCRIBED.get(event.type.subject.name().text()))
                .read(stored);
    }

    private record Described(@Override Origin origin, StoredFields fields, StackReader stacks)
            implements EventType.Stored {
        @Override
        public long amount(String field) throws Damage {
            return fields.amount(field);
        }

        @Override
        public Wait cause() throws Damage {
            return EventReader.cause(fields, stacks);
        }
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

    private static Wait cause(StoredFields fields, StackReader stacks) throws Damage {
        Wait.Waker waker = !fields.has("waker_tid")
                ? null
                : new Wait.Waker(
                        fields.truth("waker_is_interrupt"),
                        fields.id("waker_pid"),
                        fields.id("waker_tid"),
                        fields.text("waker_comm"),
                        Optional.ofNullable(stacks.get(fields.has("waker_stack") ? fields.number("waker_stack") : -1)));
        return new Wait(
                Optional.ofNullable(STATES.get(fields.symbol("state"))).orElseThrow(() -> StoredFields.wrong("state")),
                fields.optionalText("syscall"),
                fields.optionalText("awaited"),
                Optional.ofNullable(waker));
    }
}
