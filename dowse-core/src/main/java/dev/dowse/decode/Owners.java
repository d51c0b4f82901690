package dev.dowse.decode;

import static java.util.Objects.requireNonNull;

import dev.dowse.decode.runtime.RuntimeLocks;
import dev.dowse.decode.runtime.TargetMemory;
import dev.dowse.decode.stack.ProcessData;
import dev.dowse.event.Event;
import dev.dowse.event.Stack;
import dev.dowse.event.profile.AwaitedLock;
import dev.dowse.event.profile.WaitKinds;
import dev.dowse.linux.proc.FileLocks;
import dev.dowse.linux.proc.ProcessMemory;
import dev.dowse.linux.proc.Task;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;

/**
 * Finds out whom blocked threads wait for, from their processes' memory. That is read a while after tracing has stopped.
 * A release wakes a waiter, so an owner counts only if none of its lock's waiters has run since. A cycle of such owners
 * is therefore a deadlock.
 */
final class Owners {
    /** A release wakes the longest waiter, or that of the highest priority. */
    private static final int CHECKED_WAITERS = 64;

    /** The GIL's holder has to give it up within 5 ms, if it can. */
    private static final Duration BETWEEN_LOOKS = Duration.ofMillis(20);

    // The words of a mutex, from that of its futex on.
    private static final int GLIBC_OWNER = 8;
    private static final int GLIBC_KIND = 16;
    private static final int GLIBC_SHARED = 128;
    private static final int MUSL_TYPE = -4;
    private static final int MUSL_OWNED_TYPES = 15;
    private static final int CONTENDED = 2;
    private static final int TID_MASK = 0x3fffffff;

    private static final int GLIBC_WRITER = 24;

    /** What threads wait for: a lock, or else the end of the thread whose id is at the address. */
    private record Awaited(int pid, Optional<AwaitedLock> lock, long address, int soleWaiter) {}

    private final IntFunction<ProcessData> processes;
    private final IntPredicate hasRun;
    private final Map<Integer, ProcessMemory> memories = new HashMap<>();
    private final Map<Integer, Map<Integer, Integer>> outerIds = new HashMap<>();
    private final Map<Integer, Optional<RuntimeLocks>> runtimes = new HashMap<>();

    Owners(IntFunction<ProcessData> processes, IntPredicate hasRun) {
        this.processes = processes;
        this.hasRun = hasRun;
    }

    /** The owners by the waiters' ids. The longest wait has to come first. */
    Map<Integer, Integer> of(List<Event.OffCpu> waits) {
        try {
            Map<Awaited, List<Event.OffCpu>> waiters = group(waits);
            Map<Awaited, Integer> owners = new HashMap<>();
            waiters.forEach(
                    (awaited, some) -> read(awaited, some.getFirst()).ifPresent(tid -> owners.put(awaited, tid)));
            List<Awaited> stirred = owners.keySet().stream()
                    .filter(awaited -> requireNonNull(waiters.get(awaited)).stream()
                            .limit(CHECKED_WAITERS)
                            .anyMatch(wait -> hasRun.test(wait.origin().tid())))
                    .toList();
            if (stirred.stream().anyMatch(Owners::isPolled)) {
                LockSupport.parkNanos(BETWEEN_LOOKS.toNanos());
            }
            for (Awaited awaited : stirred) {
                if (!isStill(awaited, requireNonNull(owners.get(awaited)), requireNonNull(waiters.get(awaited)))) {
                    owners.remove(awaited);
                }
            }
            Map<Integer, Integer> byWaiter = new HashMap<>();
            owners.forEach((awaited, owner) -> requireNonNull(waiters.get(awaited))
                    .forEach(wait -> byWaiter.put(wait.origin().tid(), owner)));
            return byWaiter;
        } finally {
            memories.values().forEach(ProcessMemory::close);
        }
    }

    private static Map<Awaited, List<Event.OffCpu>> group(List<Event.OffCpu> waits) {
        Map<Awaited, List<Event.OffCpu>> waiters = new HashMap<>();
        WaitKinds kinds = new WaitKinds();
        for (Event.OffCpu wait : waits) {
            int pid = wait.origin().pid();
            Stack stack = wait.origin().stack().orElseThrow();
            WaitKinds.Known known = kinds.of(wait.cause(), stack);
            Optional<AwaitedLock> lock = known.lock().map(shape -> shape.at(pid, wait.cause()));
            if (lock.isPresent() || known.joinsPthread()) {
                // The waiters for one file can want different ranges of it.
                boolean isAlone = lock.filter(
                                found -> found.isAnonymous() || found.type().isOfFile())
                        .isPresent();
                long address = lock.isPresent() ? 0 : AwaitedLock.addressIn(wait.cause());
                waiters.computeIfAbsent(
                                new Awaited(
                                        pid,
                                        lock,
                                        address,
                                        isAlone ? wait.origin().tid() : 0),
                                _ -> new ArrayList<>())
                        .add(wait);
            }
        }
        return waiters;
    }

    private static boolean isPolled(Awaited awaited) {
        return awaited.lock().filter(lock -> lock.type().isPolled()).isPresent();
    }

    /** Whether a lock whose waiters have run has not changed hands: its owner is none of them, and is the same again. */
    private boolean isStill(Awaited awaited, int owner, List<Event.OffCpu> waiters) {
        return isPolled(awaited)
                && waiters.stream().noneMatch(wait -> wait.origin().tid() == owner)
                && read(awaited, waiters.getFirst()).equals(OptionalInt.of(owner));
    }

    private OptionalInt read(Awaited awaited, Event.OffCpu wait) {
        int pid = awaited.pid();
        TargetMemory memory = memories.computeIfAbsent(pid, _ -> new ProcessMemory(new Task(pid)))::read;
        Stack stack = wait.origin().stack().orElseThrow();
        Task waiter = new Task(wait.origin().tid());
        long futex = AwaitedLock.addressIn(wait.cause());
        AwaitedLock lock = awaited.lock().orElse(null);
        try {
            if (lock == null) {
                // From glibc 2.43 on, the word is a small number for the thread's state.
                int word = memory.int32(futex);
                return word > CONTENDED ? thread(pid, word) : OptionalInt.empty();
            }
            return switch (lock.type()) {
                case MUTEX ->
                    AwaitedLock.calls(stack, "pthread_mutex_") ? mutexOwner(pid, memory, futex) : OptionalInt.empty();
                case RWLOCK ->
                    AwaitedLock.isGlibcsRwlock(stack)
                            ? thread(pid, memory.int32(lock.address() + GLIBC_WRITER))
                            : OptionalInt.empty();
                case MONITOR, JAVA_LOCK, GIL ->
                    hasOwner(lock) ? inRuntime(pid, memory, waiter, futex) : OptionalInt.empty();
                case WHOLE_FILE, FILE_RANGE -> FileLocks.holderFor(pid, waiter);
                case PYTHON_LOCK -> OptionalInt.empty();
            };
        } catch (TargetMemory.Unreadable e) {
            return OptionalInt.empty();
        }
    }

    /** Of the blockers of java.util.concurrent, only those of the reentrant locks are known to have an owner. */
    private static boolean hasOwner(AwaitedLock lock) {
        return lock.type() != AwaitedLock.Type.JAVA_LOCK
                || lock.symbol()
                        .filter(name -> name.startsWith("java.util.concurrent.locks.Reentrant"))
                        .isPresent();
    }

    private OptionalInt inRuntime(int pid, TargetMemory memory, Task waiter, long address) {
        OptionalInt owner = runtimes.computeIfAbsent(
                        pid, _ -> processes.apply(pid).runtimeLocks(memory))
                .map(locks -> locks.ownerOf(waiter.innerId(), address))
                .orElse(OptionalInt.empty());
        return owner.isPresent() ? thread(pid, owner.getAsInt()) : owner;
    }

    /** glibc's mutex has its owner beside the futex. musl's has it in the futex, unless it is of the plain type. */
    private OptionalInt mutexOwner(int pid, TargetMemory memory, long futex) {
        int word = memory.int32(futex);
        int owner = memory.int32(futex + GLIBC_OWNER);
        if (word != CONTENDED && (word & TID_MASK) != owner) {
            return (memory.int32(futex + MUSL_TYPE) & MUSL_OWNED_TYPES) != 0 && futex % Long.BYTES != 0
                    ? thread(pid, word & TID_MASK)
                    : OptionalInt.empty();
        }
        // A shared mutex can be held by another process, and any by a thread that has ended.
        boolean isShared = (memory.int32(futex + GLIBC_KIND) & GLIBC_SHARED) != 0;
        return owner > 0 && new Task(pid).innerId() == pid && (isShared || !new Task(owner).isAlive())
                ? OptionalInt.of(owner)
                : thread(pid, owner);
    }

    /** A thread of a process, by the id that it has in its own pid namespace. */
    private OptionalInt thread(int pid, int innerId) {
        Integer tid = outerIds.computeIfAbsent(pid, _ -> {
                    Task process = new Task(pid);
                    boolean isOurs = process.innerId() == pid;
                    return process.threads().stream()
                            .collect(Collectors.toMap(
                                    each -> isOurs ? each.id() : each.innerId(), Task::id, (first, _) -> first));
                })
                .get(innerId);
        return tid == null ? OptionalInt.empty() : OptionalInt.of(tid);
    }
}
