package dev.dowse.stage.locks;

import dev.dowse.event.Activity;
import dev.dowse.event.Stack;
import dev.dowse.event.Wait;
import dev.dowse.event.profile.AwaitedLock;
import dev.dowse.event.stream.SpanView;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.stage.Feed;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;

/** Makes waits of the calls in which goroutines park on the semaphore of a lock, and of the releases that end them. */
final class GoLocks {
    private static final int MOST_SEMAPHORES = 1 << 12;
    private static final int MOST_WAKES = 64;

    // Where the semaphores are in a Mutex, and in an RWMutex, which starts with one.
    private static final int MUTEX_SEMAPHORE = 4;
    private static final int WRITER_SEMAPHORE = 8;
    private static final int READER_SEMAPHORE = 12;

    private record Semaphore(int pid, long address) {}

    private final Feed feed;

    /** The releases whose goroutines have not run yet. */
    private final SequencedMap<Semaphore, Deque<Blocked.Wake>> wakes = new LinkedHashMap<>();

    GoLocks(Feed feed) {
        this.feed = feed;
    }

    /** Gives the wait that a span is, if it is one. */
    Optional<Blocked> accept(SpanView span) {
        Stack stack = span.stack();
        String name = span.name().text();
        if (stack == null || span.isPending() || !name.contains("sync.runtime_Sem")) {
            return Optional.empty();
        }
        Semaphore semaphore = new Semaphore(
                span.pid(),
                ValueBuilder.fields(span::arguments).get("@semaphore").asLong().orElse(0));
        Blocked.Actor actor = Blocked.Actor.of(span.pid(), span.tid(), span.goroutine());
        if (name.endsWith("Semrelease")) {
            add(
                    semaphore,
                    new Blocked.Wake(span.timeNanos(), actor, "goroutine " + span.goroutine(), Optional.of(stack)));
            return Optional.empty();
        }
        Wait cause = new Wait(
                Activity.SLEEPING,
                Optional.empty(),
                Optional.of("0x" + Long.toHexString(semaphore.address())),
                feed.inspector().variableAt(span.pid(), semaphore.address()),
                Optional.empty());
        Optional<Blocked.Wake> wake = Optional.ofNullable(span.unfinished() == null ? wakes.get(semaphore) : null)
                .map(Deque::pollLast)
                .filter(last -> last.time() >= span.timeNanos());
        long end = span.unfinished() == null ? span.endNanos() : Math.min(span.endNanos(), feed.stopNanos());
        AwaitedLock.Shape shape = shapeOf(stack);
        long nanos = Math.max(0, end - span.timeNanos());
        return Optional.of(new Blocked(
                shape.at(span.pid(), cause),
                actor,
                stack,
                span.timeNanos(),
                end,
                nanos,
                shape.mayBeForReaders(),
                wake));
    }

    /** Which of a lock's semaphores a goroutine waits on. A reader's function is inlined, and may have no frame. */
    private static AwaitedLock.Shape shapeOf(Stack stack) {
        boolean writes = AwaitedLock.calls(stack, "sync.(*RWMutex).Lock");
        if (AwaitedLock.calls(stack, "sync.(*Mutex).lockSlow")) {
            return new AwaitedLock.Shape(
                    writes ? AwaitedLock.Type.RWLOCK : AwaitedLock.Type.MUTEX, MUTEX_SEMAPHORE, false);
        }
        return new AwaitedLock.Shape(AwaitedLock.Type.RWLOCK, writes ? WRITER_SEMAPHORE : READER_SEMAPHORE, writes);
    }

    private void add(Semaphore semaphore, Blocked.Wake wake) {
        Deque<Blocked.Wake> earlier = Objects.requireNonNullElseGet(wakes.remove(semaphore), ArrayDeque::new);
        wakes.put(semaphore, earlier);
        earlier.add(wake);
        if (earlier.size() > MOST_WAKES) {
            earlier.removeFirst();
        }
        if (wakes.size() > MOST_SEMAPHORES) {
            wakes.pollFirstEntry();
        }
    }
}
