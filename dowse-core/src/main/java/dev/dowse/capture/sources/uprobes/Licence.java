package dev.dowse.capture.sources.uprobes;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.binary.elf.BinaryException;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.rings.Ring;
import dev.dowse.capture.rings.Shared;
import dev.dowse.capture.rings.Threads;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.Epoll;
import dev.dowse.linux.sys.Libc;
import dev.dowse.linux.sys.Memory;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.Probe;
import dev.dowse.plan.ProbedFile;
import dev.dowse.plan.Probes;
import dev.dowse.plan.Site;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Changes a process's busiest functions from breakpoints at their returns to the trampoline, for as long as that can do
 * no harm.
 *
 * <p>A function earns it by being called often, so a trace pays for none of this as it starts. The guards are placed
 * first, and the process has to pass its {@link Review} without meeting one. Whatever meets one later is held until
 * the breakpoints and its return addresses are back, and that ends the licence for good. A call that has both a
 * breakpoint and the trampoline is ended by the first, so each change adds one before it takes the other away.
 */
final class Licence implements BpfPrograms.Ordered {
    /** Each function takes a perf event, and a thread that loads a library waits 0.1 s for each to be removed. */
    private static final int MOST_FUNCTIONS = 4;

    private static final long LONGEST_CALL_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    /** Room for a request from each of some thousands of threads at once. */
    static final int RING_SIZE = 1 << 17;

    private final BpfPrograms bpf;
    private final Breakpoints breakpoints;
    private final Binding binding;
    private final Probes probes;
    private final Task process;
    private final Shared state;
    private final Ring requests;
    private final Epoll epoll = new Epoll();
    private final Thread listener;

    /** Does all that waits for the kernel, which in turn may be waiting for a thread that is not yet held. */
    private final ExecutorService clerk = Threads.single("licence");

    private final List<AutoCloseable> guards = new ArrayList<>();
    private final List<AutoCloseable> trampolines = new ArrayList<>();
    private final List<Site> licensed = new ArrayList<>();
    private final List<Thread> holders = new ArrayList<>();
    private final CompletableFuture<Boolean> withdrawn = new CompletableFuture<>();
    private final AtomicInteger refusals = new AtomicInteger();
    private volatile @Nullable BpfObject programs;
    private volatile boolean hasEnded;
    private volatile boolean isClosing;
    private volatile boolean isClosed;

    Licence(BpfPrograms bpf, Breakpoints breakpoints, Binding binding, Probes probes, Task process) {
        this.bpf = bpf;
        this.breakpoints = breakpoints;
        this.binding = binding;
        this.probes = probes;
        this.process = process;
        this.state = new Shared(bpf.mapped(".data.licence", Abi.Licence.BYTES));
        this.requests = bpf.ring("licence_requests", RING_SIZE);
        epoll.watch(requests.descriptor());
        this.listener = Threads.start("licence", this::listen);
    }

    private void listen() {
        while (!isClosed) {
            requests.next().ifPresentOrElse(this::answer, () -> epoll.await(-1));
        }
    }

    private void answer(ByteBuffer request) {
        int cause = request.getInt(Abi.LicenceRequest.CAUSE);
        int subject = request.getInt(Abi.LicenceRequest.SUBJECT);
        boolean isWaiting = request.getInt(Abi.LicenceRequest.TIMEOUTS) == state.getInt(Abi.Licence.TIMEOUTS);
        if (cause == Abi.LICENCE_HOT) {
            whileOpen(() -> attempt(probes.sites().get(subject)));
        } else if (cause == Abi.LICENCE_STOPPED || (cause != Abi.LICENCE_COSTLY && isWaiting)) {
            holders.removeIf(holder -> !holder.isAlive());
            holders.add(Threads.start("seize", () -> hold(subject, cause)));
        } else {
            end(true);
        }
        state.setLong(Abi.Licence.DEADLINE, 0);
    }

    private synchronized void whileOpen(Runnable work) {
        if (!hasEnded) {
            clerk.execute(work);
        }
    }

    private void attempt(Site entry) {
        try {
            ProbedFile file = probes.files().stream()
                    .filter(each -> each.sites().contains(entry))
                    .findFirst()
                    .orElseThrow();
            if (!hasEnded && licensed.size() < MOST_FUNCTIONS && !licensed.contains(entry) && !departs(entry)) {
                if (Review.passes(process, file, entry) && passesTrial() && !departs(entry)) {
                    grant(file, entry);
                }
            }
        } catch (SystemException | BinaryException e) {
            // The process has ended or cannot be read, and the breakpoints serve as before.
            end(true);
        }
    }

    /** Whether the function has been seen to jump to code that might look at its return address. */
    private boolean departs(Site entry) {
        ByteBuffer site = Memory.allocate(Abi.Site.BYTES);
        return entry.ownExits().orElseThrow().departures().stream()
                .anyMatch(index -> bpf.map("sites").get(Memory.ofInt(index), site)
                        && site.getInt(Abi.Site.HEAT + Abi.Heat.STATE) == Abi.HEAT_REACHED);
    }

    /** Places the guards and reviews the process, if that has not been done. */
    private boolean passesTrial() {
        if (programs == null) {
            List<ProbedFile> guarded = HeldThread.isPossibleIn(process) ? Review.guardsOf(process) : List.of();
            state.set(Abi.Licence.STATE, Abi.LICENCE_TRIAL);
            guarded.forEach(file -> guards.addAll(breakpoints.guard(file)));
            if (guarded.isEmpty() || !guarded.stream().allMatch(breakpoints::hasAllGuards) || !Review.passes(process)) {
                end(true);
            } else if (!hasEnded) {
                programs = bpf.loadMore("perf_return", "has_older_call", "list_returns");
            }
        }
        return !hasEnded;
    }

    private void grant(ProbedFile file, Site entry) {
        boolean isFirst = licensed.isEmpty();
        state.set(Abi.Licence.STATE, Abi.LICENCE_GRANTED);
        if (isFirst && state.getInt(Abi.Licence.IS_SPOILT) != 0) {
            end(true);
            return;
        }
        licensed.add(entry);
        trampolines.add(
                breakpoints.catchReturns(file, entry, requireNonNull(programs).program("perf_return")));
        Libc.awaitRunningPrograms();
        long granted = System.nanoTime();
        if (outwaits(List.of(entry), () -> hasEnded || System.nanoTime() - granted > LONGEST_CALL_NANOS)) {
            leaveOutReturns(entry).ifPresent(binding::retire);
        } else {
            end(true);
        }
    }

    private synchronized Optional<Binding.Obsolete> leaveOutReturns(Site entry) {
        if (hasEnded) {
            return Optional.empty();
        }
        state.set(Abi.Licence.LACKS_EXITS, 1);
        return Optional.of(binding.leaveOut(entry.ownExits().orElseThrow().returns()));
    }

    /** Waits for the end of the calls that are open now and may end in these functions. False if it has given up. */
    private boolean outwaits(List<Site> entries, BooleanSupplier givesUp) {
        long began = System.nanoTime();
        List<Probe> opening = entries.stream()
                .flatMap(entry -> Stream.concat(
                        Stream.of(entry),
                        entry.ownExits().orElseThrow().entrants().stream().map(probes.sites()::get)))
                .flatMap(entry -> entry.probes().stream())
                .toList();
        for (Probe probe : opening) {
            while (requireNonNull(programs).program("has_older_call").run(probe.index(), System.nanoTime() - began)
                    != 0) {
                if (givesUp.getAsBoolean()) {
                    return false;
                }
                LockSupport.parkNanos(LOOK_NANOS);
            }
        }
        return true;
    }

    /** Runs on a thread of its own, whose end lets the held thread go on. */
    private void hold(int tid, int cause) {
        try {
            HeldThread held = HeldThread.take(tid);
            end(true);
            held.restoreReturns(requireNonNull(programs).program("list_returns"));
            if (cause != Abi.LICENCE_HAZARD) {
                withdrawn.join();
            }
        } catch (SystemException e) {
            // The thread has ended, or another tracer has hold of it.
            end(true);
            state.set(Abi.Licence.REFUSALS, refusals.incrementAndGet());
        }
        if (cause == Abi.LICENCE_STOPPED) {
            Libc.signal(tid, Libc.SIGCONT);
        }
    }

    /**
     * Puts the breakpoints back, and has the trampoline withdrawn.
     *
     * @param isInTime false if the trampoline has already stopped working
     */
    synchronized void end(boolean isInTime) {
        if (hasEnded) {
            return;
        }
        hasEnded = true;
        if (state.getInt(Abi.Licence.LACKS_EXITS) != 0 && !isClosing) {
            putBackReturns(isInTime);
        }
        state.set(Abi.Licence.HAS_ENDED, 1);
        clerk.execute(this::withdraw);
    }

    private void putBackReturns(boolean isInTime) {
        try {
            binding.putBack();
            state.set(Abi.Licence.LACKS_EXITS, 0);
            if (!isInTime) {
                bpf.gap("returns in process " + process.id()
                        + " were missed for a moment, because its main thread ended");
            }
        } catch (SystemException e) {
            bpf.gap("the probes in process " + process.id() + " could not be placed again: " + e.getMessage());
        }
    }

    /** The guards stay until the last call that has the trampoline has ended. */
    private void withdraw() {
        try {
            bpf.release(trampolines);
            state.set(Abi.Licence.STATE, Abi.LICENCE_DRAINING);
            withdrawn.complete(true);
            if (!isClosing && outwaits(licensed, () -> isClosing)) {
                bpf.release(guards);
            }
        } catch (SystemException e) {
            bpf.deliveries().fail(e);
        } finally {
            withdrawn.complete(false);
        }
    }

    /** Threads are held for as long as the kernel replaces return addresses, though tracing is off. */
    @Override
    public void close() {
        isClosing = true;
        end(true);
        clerk.close();
        state.set(Abi.Licence.STATE, Abi.LICENCE_NONE);
        isClosed = true;
        epoll.wake();
        Threads.join(listener);
        state.set(Abi.Licence.REFUSALS, refusals.incrementAndGet());
        holders.forEach(Threads::join);
        epoll.close();
    }
}
