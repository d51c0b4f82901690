package dev.dowse.capture.sources.uprobes;

import dev.dowse.binary.elf.Checksum;
import dev.dowse.binary.elf.FileId;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.Errno;
import dev.dowse.linux.sys.Lease;
import dev.dowse.linux.sys.Libc;
import dev.dowse.linux.sys.Memory;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.ProbedFile;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The breakpoints in one file, which are out while that can change. The kernel keeps a probe's offset and instruction
 * whatever is written to the file, and would run the old instruction in the new code, in every process that has the
 * breakpoint. Any thread may use it.
 */
final class GuardedFile implements AutoCloseable {
    /** The largest file whose checksum is taken, since a writer waits while the file is read. */
    private static final long LARGEST_TO_SUM = 1 << 30;

    private enum State {
        /** A lease is held, so a writer has to wait for dowse. */
        LEASED,
        /** No lease is to be had, so a change is seen only afterwards. */
        WATCHED,
        BEING_WRITTEN,
        CHANGED
    }

    private final BpfPrograms bpf;
    private final String name;
    private final Descriptor file;
    private final Consumer<GuardedFile> changed;
    private final Set<Placement> placements = ConcurrentHashMap.newKeySet();
    private FileId id;
    private State state;
    private OptionalInt checksum = OptionalInt.empty();

    /** Opens the file, so that it can be probed again whatever becomes of its name. {@code changed} is told if it is written over. */
    GuardedFile(BpfPrograms bpf, ProbedFile probed, Consumer<GuardedFile> changed) {
        this.changed = changed;
        this.bpf = bpf;
        this.name = probed.name();
        this.id = probed.id();
        this.file = Libc.openForReading(probed.path());
        this.state = Lease.take(file) ? State.LEASED : State.WATCHED;
        if (hasChanged()) {
            file.close();
            throw new SystemException(name + " was changed while it was being read; try again");
        }
    }

    String name() {
        return name;
    }

    /** A path to the open file; empty once the file has changed. */
    synchronized Optional<Path> path() {
        return state == State.CHANGED ? Optional.empty() : Optional.of(file.path());
    }

    /** Like {@link #path}, but also empty while the file's probes are out. */
    synchronized Optional<Path> probedPath() {
        return path().filter(_ -> state != State.BEING_WRITTEN);
    }

    /** Whether the file's name now leads to it, in dowse's own root; empty if that leads to no file. */
    synchronized Optional<Boolean> hasItsName() {
        try {
            return Optional.of(FileId.of(Path.of(name)).isSameFileAs(id));
        } catch (IOException | InvalidPathException e) {
            return Optional.empty();
        }
    }

    /** Calls {@code use} with an address at which this process has the file mapped meanwhile. */
    synchronized void whileMapped(LongConsumer use) {
        try (Libc.Mappings mappings = new Libc.Mappings()) {
            use.accept(Memory.addressOf(mappings.map(file.number(), 0, Libc.PAGE_SIZE, false)));
        }
    }

    /**
     * Attaches now if the file is as it was planned for, and again each time that it is found to be.
     * {@code attachment} gives the way to detach.
     */
    synchronized AutoCloseable place(Function<Path, Runnable> attachment) {
        Placement placement = new Placement(attachment);
        if (state == State.LEASED || state == State.WATCHED) {
            placement.putIn();
        }
        placements.add(placement);
        return bpf.own(placement);
    }

    /** Checks the file for writers and changes. Call it often, since a writer waits for it. */
    synchronized void look() {
        if (state == State.LEASED && Lease.isWanted(file)) {
            giveWay();
        } else if (state == State.WATCHED) {
            state = Lease.take(file) ? State.LEASED : State.WATCHED;
            if (hasChanged()) {
                bpf.gap(name + " was changed, so its probes were taken out");
                abandon();
            }
        } else if (state == State.BEING_WRITTEN && Lease.take(file)) {
            comeBack();
        }
    }

    private void giveWay() {
        state = State.BEING_WRITTEN;
        bpf.gap(name + " was opened for writing, so its probes were taken out");
        try {
            takeOut();
            checksum = sum();
            // The kernel lets a writer go on by itself if dowse has been stopped for long.
            checksum = hasChanged() ? OptionalInt.empty() : checksum;
        } finally {
            Lease.giveUp(file);
        }
    }

    /** A file's size and time do not show that it is the same, since {@code cp -p} sets the time. */
    private void comeBack() {
        Optional<FileId> now = presentId().filter(found -> found.size() == id.size());
        if (now.isPresent() && checksum.isPresent() && sum().equals(checksum)) {
            id = now.get();
            state = State.LEASED;
            placements.forEach(Placement::putBack);
            bpf.notice(name + " is as it was, and its probes are back");
        } else {
            abandon();
        }
    }

    private void abandon() {
        state = State.CHANGED;
        takeOut();
        changed.accept(this);
    }

    private void takeOut() {
        bpf.release(placements.stream()
                .<AutoCloseable>map(placement -> placement::takeOut)
                .toList());
    }

    private boolean hasChanged() {
        return !presentId().equals(Optional.of(id));
    }

    private Optional<FileId> presentId() {
        try {
            return Optional.of(FileId.of(file.path()));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    private OptionalInt sum() {
        try {
            return id.size() <= LARGEST_TO_SUM ? OptionalInt.of(Checksum.of(file.path())) : OptionalInt.empty();
        } catch (IOException e) {
            return OptionalInt.empty();
        }
    }

    /** Takes all of its breakpoints out for good. */
    synchronized void removeProbes() {
        bpf.release(List.copyOf(placements));
    }

    /** Closes the file. Close its placements first, since this lets writers in. */
    @Override
    public synchronized void close() {
        state = State.CHANGED;
        file.close();
    }

    /** One set of breakpoints in the file. Each has a lock of its own, so that several can be taken out at once. */
    private final class Placement implements AutoCloseable {
        private final Function<Path, Runnable> attachment;
        private @Nullable Runnable detachment;
        private boolean closed;

        Placement(Function<Path, Runnable> attachment) {
            this.attachment = attachment;
        }

        synchronized void putIn() {
            if (!closed) {
                detachment = attachment.apply(file.path());
            }
        }

        void putBack() {
            try {
                putIn();
            } catch (SystemException e) {
                if (e.errno() != Errno.ESRCH) {
                    bpf.gap("a probe in " + name + " could not be placed again: " + e.getMessage());
                }
            }
        }

        synchronized void takeOut() {
            Optional<Runnable> due = Optional.ofNullable(detachment);
            detachment = null;
            due.ifPresent(Runnable::run);
        }

        @Override
        public synchronized void close() {
            closed = true;
            try {
                takeOut();
            } finally {
                placements.remove(this);
            }
        }
    }
}
