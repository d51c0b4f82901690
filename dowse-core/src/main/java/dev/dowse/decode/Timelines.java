package dev.dowse.decode;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.decode.stack.ProcessData;
import dev.dowse.decode.syscall.SyscallTable;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.decode.wire.Descriptions;
import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Stack;
import dev.dowse.event.Wait;
import dev.dowse.event.stream.Label;
import dev.dowse.plan.Plan;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns the records of waits and samples into events. It mirrors the slots of each thread's timeline. */
final class Timelines {
    private static final Stack NOT_STARTED = new Stack(List.of(), Optional.of("not started yet"), List.of());

    private record Place(String comm, Stack stack, @Nullable String inside, Wait cause, long earlierNanos) {}

    /**
     * What the kernel has said of a wait that the end of tracing has cut.
     *
     * @param earlierNanos how long it had lasted when tracing began
     * @param switches the low half of the number of times that its thread had blocked
     */
    record LastWait(long earlierNanos, int switches) {}

    /** By thread. */
    final Map<Integer, LastWait> lastWaits = new HashMap<>();

    private static final class Slots {
        final @Nullable Stack[] stacks = new Stack[Abi.SLOT_PLACES + Abi.WAIT_PLACES];
        final @Nullable Place[] places = new Place[stacks.length];

        @Nullable
        String title;

        /** The thread's name when its title came. Waits that are summed under an earlier name do not get the title. */
        String titledComm = "";
    }

    private final Map<Integer, Slots> threads = new HashMap<>();
    private final KnownProbes probes;
    private final WholeNames names;
    private final IntFunction<ProcessData> processes;
    private final boolean hasWakerStacks;
    private final Chunks chunks = new Chunks();

    Timelines(Plan plan, KnownProbes probes, WholeNames names, IntFunction<ProcessData> processes) {
        this.processes = processes;
        this.names = names;
        this.probes = probes;
        this.hasWakerStacks = plan.request().time().wakerStacks();
    }

    Stream<Integer> ids() {
        return threads.keySet().stream();
    }

    void forget(int tid) {
        threads.remove(tid);
    }

    private Slots slotsOf(int tid) {
        return threads.computeIfAbsent(tid, _ -> new Slots());
    }

    /** Takes a {@code struct stack} that has an owner, and what it was read as. */
    void keep(ByteBuffer data, int at, Stack stack) {
        slotsOf(data.getInt(at + Abi.Stack.OWNER)).stacks[data.get(at + Abi.Header.STACK)] = stack;
    }

    /** Takes a {@code struct wait_place}. */
    void place(ByteBuffer data, int at, int length) {
        Slots slots = slotsOf(data.getInt(at + Abi.Header.TID));
        int slot = data.get(at + Abi.Header.STACK);
        Optional<String> syscall = data.get(at + Abi.WaitPlace.IN_SYSCALL) == 0
                ? Optional.empty()
                : Optional.of(SyscallTable.get()
                        .signature(data.getInt(at + Abi.WaitPlace.NUMBER), data.get(at + Abi.WaitPlace.COMPAT) != 0)
                        .name()
                        .text());
        chunks.clear();
        chunks.add(data, at + Abi.WaitPlace.BYTES, at + length);
        slots.places[slot] = new Place(
                names.of(data, at).text(),
                data.get(at + Abi.WaitPlace.IS_NEW) != 0 ? NOT_STARTED : stackIn(slots, slot),
                insideCall(data.getInt(at + Abi.WaitPlace.INSIDE_CALL)),
                new Wait(
                        state(data.get(at + Abi.WaitPlace.STATE)),
                        syscall,
                        awaited(data, at),
                        variable(data, at),
                        Optional.empty()),
                data.getLong(at + Abi.WaitPlace.EARLIER));
    }

    /**
     * Takes a {@code struct title}. A title is a first argument of several words that is no path, which leaves out the
     * programs that only join their arguments.
     */
    void title(ByteBuffer data, int at) {
        int size = Chunks.stringLength(data, at + Abi.Title.TEXT, Abi.TITLE_WORDS * Long.BYTES);
        String first =
                Label.ofBytes(data.array(), at + Abi.Title.TEXT, size).text().strip();
        boolean isTitle = first.contains(" ") && !first.startsWith("/") && !first.startsWith(".");
        Slots slots = slotsOf(data.getInt(at + Abi.Header.TID));
        slots.title = isTitle ? first : null;
        slots.titledComm = names.of(data, at).text();
    }

    private static Stack stackIn(Slots slots, int slot) {
        return Objects.requireNonNullElse(slots.stacks[slot], EventStacks.NOT_TAKEN);
    }

    Stack parkedStack(int tid) {
        return stackIn(slotsOf(tid), Abi.SLOT_PARK);
    }

    @Nullable
    String insideCall(int number) {
        return number == 0 ? null : probes.get(number - 1).name().text();
    }

    private static Activity state(int code) {
        return switch (code) {
            case Abi.WAIT_SLEEPING -> Activity.SLEEPING;
            case Abi.WAIT_DISK -> Activity.DISK;
            case Abi.WAIT_STOPPED -> Activity.STOPPED;
            default -> Activity.RUNNABLE;
        };
    }

    private Optional<Wait.Variable> variable(ByteBuffer data, int at) {
        int kind = data.get(at + Abi.WaitPlace.SUBJECT_KIND);
        if (kind == Abi.SUBJECT_ADDRESS) {
            return data.get(at + Abi.WaitPlace.IS_ON_STACK) != 0
                    ? Optional.of(new Wait.Variable(Wait.Variable.STACK, 0))
                    : processes
                            .apply(data.getInt(at + Abi.Header.PID))
                            .variableAt(data.getLong(at + Abi.WaitPlace.SUBJECT));
        }
        if (!isOfJava(kind) || chunks.count() == 0) {
            return Optional.empty();
        }
        chunks.select(0);
        String name = Label.ofBytes(data.array(), chunks.offset(), chunks.size())
                .text()
                .replace('/', '.');
        return Optional.of(new Wait.Variable(kind == Abi.SUBJECT_JAVA_CLASS ? name + ".class" : name, 0));
    }

    private static boolean isOfJava(int kind) {
        return kind == Abi.SUBJECT_JAVA_OBJECT || kind == Abi.SUBJECT_JAVA_CLASS;
    }

    private Optional<String> awaited(ByteBuffer data, int at) {
        int kind = data.get(at + Abi.WaitPlace.SUBJECT_KIND);
        if (kind == Abi.SUBJECT_ADDRESS || isOfJava(kind)) {
            return Optional.of("0x" + Long.toHexString(data.getLong(at + Abi.WaitPlace.SUBJECT)));
        }
        if (chunks.count() == 0) {
            return Optional.empty();
        }
        chunks.select(0);
        if (kind == Abi.SUBJECT_DESCRIPTOR) {
            return Optional.ofNullable(Descriptions.name(chunks)).map(Label::text);
        }
        int size = Chunks.stringLength(data, chunks.offset(), chunks.size());
        return size == 0
                ? Optional.empty()
                : Optional.of(
                        Label.ofBytes(data.array(), chunks.offset(), size) + (size == chunks.size() ? "..." : ""));
    }

    /** Takes a {@code struct waits}. */
    Event waits(ByteBuffer data, int at, Contexts.Context context, long stopNanos) {
        int tid = data.getInt(at + Abi.Header.TID);
        Slots slots = slotsOf(tid);
        // The BPF programs time no wait whose place they could not send.
        Place place = requireNonNull(slots.places[data.get(at + Abi.Header.STACK)]);
        int sum = at + Abi.Waits.SUM;
        Origin origin = context.addTo(new Origin(
                        data.getLong(sum + Abi.WaitSum.START),
                        data.getInt(at + Abi.Header.PID),
                        tid,
                        place.comm(),
                        data.getChar(at + Abi.Header.CPU))
                .withStack(place.stack())
                .withInside(place.inside())
                .withProcessTitle(place.comm().equals(slots.titledComm) ? slots.title : null)
                .withGoroutine(data.getLong(at + Abi.Waits.GOROUTINE_ID)));
        Wait cause = place.cause().withWaker(waker(data, sum + Abi.WaitSum.WAKER, slots));
        long duration = data.getLong(sum + Abi.WaitSum.DURATION);
        long runnable = data.getLong(sum + Abi.WaitSum.RUNNABLE);
        if (origin.timeNanos() + duration >= stopNanos) {
            lastWaits.put(tid, new LastWait(place.earlierNanos(), data.getInt(at + Abi.Waits.SWITCHES)));
        }
        return data.getInt(at + Abi.Waits.IS_LONG) != 0
                ? new Event.OffCpu(origin, cause, duration, runnable)
                : new Event.ShortWaits(origin, cause, data.getLong(sum + Abi.WaitSum.COUNT), duration, runnable);
    }

    private Optional<Wait.Waker> waker(ByteBuffer data, int at, Slots slots) {
        int kind = data.getInt(at + Abi.Waker.KIND);
        if (kind == Abi.WAKER_NONE) {
            return Optional.empty();
        }

        Stack stack =
                data.getInt(at + Abi.Waker.HAS_STACK) != 0 ? stackIn(slots, Abi.SLOT_WAKER) : EventStacks.NOT_TAKEN;
        return Optional.of(new Wait.Waker(
                kind == Abi.WAKER_INTERRUPT,
                data.getInt(at + Abi.Waker.PID),
                data.getInt(at + Abi.Waker.TID),
                names.of(data.getInt(at + Abi.Waker.TID), data, at + Abi.Waker.COMM)
                        .text(),
                hasWakerStacks ? Optional.of(stack) : Optional.empty()));
    }

    /** Takes a {@code struct sample}. */
    Event.Sample sample(Origin origin, ByteBuffer data, int at) {
        Slots slots = slotsOf(origin.tid());
        return new Event.Sample(
                origin.withStack(stackIn(slots, Abi.SLOT_SAMPLE))
                        .withProcessTitle(slots.title)
                        .withGoroutine(data.getLong(at + Abi.Sample.GOROUTINE_ID))
                        .withInside(insideCall(data.getInt(at + Abi.Running.INSIDE_CALL))),
                data.getLong(at + Abi.Running.TIME));
    }

    /** Takes a {@code struct running}. */
    Event.Unsampled end(ByteBuffer data, int at, long stopNanos) {
        Origin sent = ProcessRecords.origin(data, at, names);
        forget(sent.tid());
        return new Event.Unsampled(
                new Origin(Math.min(sent.timeNanos(), stopNanos), sent.pid(), sent.tid(), sent.comm(), sent.cpu()),
                data.getLong(at + Abi.Running.TIME));
    }
}
