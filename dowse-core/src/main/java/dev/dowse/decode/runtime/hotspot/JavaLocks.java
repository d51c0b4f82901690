package dev.dowse.decode.runtime.hotspot;

import dev.dowse.decode.runtime.RuntimeLocks;
import dev.dowse.decode.runtime.TargetMemory;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;

/** Reads who holds the monitor, or the lock of java.util.concurrent, that a Java thread waits for. */
final class JavaLocks implements RuntimeLocks {
    private static final int MOST_THREADS = 1 << 16;

    /** A monitor's owner, if it had locked the object before there was a monitor. */
    private static final long ANONYMOUS = 1;

    private static final int LOCK_STACK_SIZE = 8;

    private final LockFields vm;
    private final TargetMemory process;
    private final long bias;

    /** The JavaThread of each thread's id. */
    private final Map<Integer, Long> threads = new HashMap<>();

    JavaLocks(LockFields vm, TargetMemory process, long bias) {
        this.vm = vm;
        this.process = process;
        this.bias = bias;
    }

    @Override
    public OptionalInt ownerOf(int waiter, long address) {
        if (threads.isEmpty()) {
            listThreads();
        }
        Long thread = threads.get(waiter);
        if (thread == null) {
            return OptionalInt.empty();
        }
        long monitor = field(thread, "JavaThread::_current_pending_monitor");
        monitor = monitor != 0 ? monitor : field(thread, "JavaThread::_current_waiting_monitor");
        LongPredicate holds =
                monitor == 0 ? holdsBlocker(thread) : monitor == address ? holdsMonitor(monitor) : _ -> false;
        int[] holders = threads.entrySet().stream()
                .filter(each -> holds.test(each.getValue()))
                .mapToInt(Map.Entry::getKey)
                .toArray();
        return holders.length == 1 ? OptionalInt.of(holders[0]) : OptionalInt.empty();
    }

    private void listThreads() {
        long list = field(bias, "ThreadsSMRSupport::_java_thread_list");
        int count = Math.clamp(process.int32(list + vm.get("ThreadsList::_length")), 0, MOST_THREADS);
        ByteBuffer all = process.buffer(field(list, "ThreadsList::_threads"), (long) count * Long.BYTES);
        while (all.hasRemaining()) {
            long thread = all.getLong();
            long ofSystem = field(thread, "JavaThread::_osthread", "Thread::_osthread");
            threads.put(process.int32(ofSystem + vm.get("OSThread::_thread_id")), thread);
        }
    }

    /** The owner is a thread, its number from JDK 24 on, a place in its stack, or anonymous. */
    private LongPredicate holdsMonitor(long monitor) {
        long owner = field(monitor, "ObjectMonitor::_owner");
        long locker = vm.has("ObjectMonitor::_stack_locker") ? field(monitor, "ObjectMonitor::_stack_locker") : 0;
        if (owner == ANONYMOUS && locker == 0) {
            // ZGC corrects the monitor's reference and those of a parked thread at different times.
            long reference = process.word(field(monitor, "ObjectMonitor::_object"));
            long now = follow(reference);
            long then = ZgcLayout.withoutColour(reference);
            return thread -> lockedBy(thread).anyMatch(object -> object == now || object == then);
        } else if (owner != ANONYMOUS && vm.has("JavaThread::_monitor_owner_id")) {
            return thread -> owner != 0 && field(thread, "JavaThread::_monitor_owner_id") == owner;
        }
        long place = owner == ANONYMOUS ? locker : owner;
        return thread -> thread == place
                || Long.compareUnsigned(
                                field(thread, "JavaThread::_stack_base") - place,
                                field(thread, "JavaThread::_stack_size"))
                        < 0;
    }

    /** The objects that a thread has locked without a monitor. */
    private LongStream lockedBy(long thread) {
        long stack = thread + vm.get("JavaThread::_lock_stack");
        long bottom = stack + vm.get("LockStack::_base[0]");
        long count = (thread + process.int32(stack + vm.get("LockStack::_top")) - bottom) / Long.BYTES;
        return LongStream.range(0, Math.min(count, LOCK_STACK_SIZE))
                .map(index -> process.word(bottom + index * Long.BYTES));
    }

    /** The blocker is looked up again, since the collector may have moved it. */
    private LongPredicate holdsBlocker(long waiter) {
        long object = follow(process.word(field(waiter, "JavaThread::_vthread", "JavaThread::_threadObj")));
        long owner = referent(referent(object, LockFields.BLOCKER), LockFields.EXCLUSIVE_OWNER);
        long holder = process.word(owner + offsetIn(LockFields.JAVA_THREAD));
        return thread -> thread == holder;
    }

    private long referent(long object, String offset) {
        long field = object + offsetIn(offset);
        if ((byte) field(bias, LockFields.NARROW_REFERENCES) == 0) {
            return follow(process.word(field));
        }
        long narrow = Integer.toUnsignedLong(process.int32(field));
        long shift = field(bias, "CompressedOops::_shift", "CompressedOops::_narrow_oop._shift");
        return narrow == 0
                ? 0
                : field(bias, "CompressedOops::_base", "CompressedOops::_narrow_oop._base") + (narrow << (int) shift);
    }

    private long follow(long reference) {
        return (ZgcLayout.isGenerational(reference) ? vm.generationalZgc() : vm.singleZgc())
                .follow(reference, process, bias);
    }

    private int offsetIn(String staticField) {
        return (int) field(bias, staticField);
    }

    private long field(long base, String... names) {
        return process.word(base + vm.get(names));
    }
}
