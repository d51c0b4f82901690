package dev.dowse.capture.load;

import dev.dowse.abi.Abi;
import dev.dowse.capture.rings.Deliveries;
import dev.dowse.capture.rings.Delivery;
import dev.dowse.capture.rings.Ring;
import dev.dowse.capture.rings.Shared;
import dev.dowse.capture.rings.Threads;
import dev.dowse.event.Event;
import dev.dowse.linux.sys.BpfMap;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.BpfProgram;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.Libc;
import dev.dowse.linux.sys.SystemException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The BPF programs, and all that keeps them in place. Closing this, or dying, leaves nothing behind. */
public final class BpfPrograms implements AutoCloseable {
    /** A resource that has to be closed before all links, or after them. */
    public interface Ordered extends AutoCloseable {
        @Override
        void close();
    }

    /** Removing a uprobe mostly waits for RCU, so several at once are quicker. */
    private static final int DETACHING_THREADS = 16;

    private final BpfObject object;
    private final Libc.Mappings mappings = new Libc.Mappings();
    private final Set<AutoCloseable> owned = new LinkedHashSet<>();
    private final SkipWatch skips = new SkipWatch();
    private final Deliveries deliveries;
    private final Shared shared;
    private final Supplier<BpfObject> usualBuild;
    private final boolean mayLicense;
    private volatile @Nullable CpuWatch cpus;
    private volatile @Nullable Ordered longest;
    private volatile @Nullable Ordered first;

    BpfPrograms(BpfObject object, Deliveries deliveries, Supplier<BpfObject> usualBuild, boolean mayLicense) {
        this.usualBuild = usualBuild;
        this.mayLicense = mayLicense;
        this.object = object;
        this.deliveries = deliveries;
        this.shared = new Shared(mapped(".data.shared", Abi.Shared.BYTES));
    }

    public BpfProgram program(String name) {
        return object.program(name);
    }

    /** Whether the programs watch for functions that would gain by the trampoline. */
    public boolean mayLicense() {
        return mayLicense;
    }

    /** Loads programs of the usual build that few traces come to need. They have the same maps and settings. */
    public BpfObject loadMore(String... programs) {
        BpfObject more = own(usualBuild.get());
        more.shareAll(object);
        List.of(programs).forEach(more::enable);
        more.load();
        return more;
    }

    public BpfMap map(String name) {
        return new BpfMap(name, object.map(name).descriptor(), PerfHooks.areUsed());
    }

    public ByteBuffer mapped(String array, int size) {
        return mappings.map(map(array).descriptor(), 0, size, true);
    }

    public Ring ring(String name, int size) {
        return new Ring(map(name), size, mappings);
    }

    public Shared shared() {
        return shared;
    }

    /** Returns when the programs that were running have ended. */
    public void awaitPrograms() {
        Libc.awaitRunningPrograms();
        shared.awaitProbes(0);
        shared.awaitProbes(1);
    }

    public Deliveries deliveries() {
        return deliveries;
    }

    public void deliver(Delivery delivery) {
        deliveries.add(delivery);
    }

    public void notice(String message) {
        deliver(new Delivery.Ready(new Event.Notice(message)));
    }

    public void gap(String reason) {
        deliveries.gap(reason);
    }

    public SkipWatch skips() {
        return skips;
    }

    /** Keeps one resource until all that is owned has been closed. */
    public <T extends Ordered> T ownLongest(T resource) {
        longest = resource;
        return resource;
    }

    /** Keeps one resource that needs all the others as it is closed. */
    public <T extends Ordered> T ownFirst(T resource) {
        first = resource;
        return resource;
    }

    /** Attaches a program to a perf event on each CPU that is online. */
    public void hookEachCpu(String program, IntFunction<Descriptor> event, long cookie) {
        onEachCpu(cpu -> own(program(program).attach(event.apply(cpu), cookie)));
    }

    /** Runs something that opens a perf event for any other use, for each CPU that is online. */
    public void onEachCpu(IntConsumer opener) {
        if (cpus == null) {
            cpus = new CpuWatch(this::own);
        }
        CpuWatch.onEachCpu(opener);
    }

    /** Finishes the sources and reports the last gaps. Call it once tracing is off and no program is running. */
    public void finish(List<Source> sources) {
        skips.look().forEach(skipped -> gap(skipped.reason));
        sources.forEach(source -> source.finish(this));
        if (cpus != null) {
            cpus.gaps().forEach(this::gap);
        }
    }

    /** Keeps a link or a descriptor until the end, or until it is released. */
    public synchronized <T extends AutoCloseable> T own(T resource) {
        owned.add(resource);
        return resource;
    }

    public void release(Collection<? extends AutoCloseable> resources) {
        synchronized (this) {
            resources.forEach(owned::remove);
        }
        Queue<AutoCloseable> waiting = new ConcurrentLinkedQueue<>(resources);
        Queue<Exception> failures = new ConcurrentLinkedQueue<>();
        Runnable closeSome = () -> {
            for (AutoCloseable next; (next = waiting.poll()) != null; ) {
                try {
                    next.close();
                } catch (Exception e) {
                    failures.add(e);
                }
            }
        };
        List<Thread> threads = new ArrayList<>();
        while (threads.size() < Math.min(resources.size(), DETACHING_THREADS)) {
            threads.add(Threads.start("detach", closeSome));
        }
        threads.forEach(Threads::join);
        Exception first = failures.poll();
        if (first != null) {
            String others = failures.isEmpty() ? "" : " (and " + failures.size() + " more)";
            throw new SystemException(first.getMessage() + others, first);
        }
    }

    /** Frees everything. Call it only once no other thread uses the programs. */
    @Override
    public void close() {
        try (object;
                mappings;
                Ordered _ = longest;
                Ordered _ = () -> release(List.copyOf(owned))) {
            Optional.ofNullable(first).ifPresent(Ordered::close);
        }
    }
}
