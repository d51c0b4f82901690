package dev.dowse.capture.sources.uprobes;

import dev.dowse.binary.elf.BinaryException;
import dev.dowse.binary.elf.FileId;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.rings.Ticker;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.ProbedFile;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Keeps breakpoints out of code that they were not meant for: a file's new content, and a process's copy of its code.
 * It has a thread of its own, which works from before the first breakpoint until after the last, whatever the output
 * does.
 */
final class Guard implements BpfPrograms.Ordered {
    private static final long TICK_NANOS = 20_000_000;

    /** A writer of a probed file, and a process that has moved its code, wait for the next look. */
    private static final long LONGEST_TICK_NANOS = 200_000_000;

    private final BpfPrograms bpf;
    private final Map<FileId, GuardedFile> files = new ConcurrentHashMap<>();
    private final Ticker ticker;
    private final Moves moves;
    private final Optional<Consumer<String>> renewal;
    final MissingProbes missing;

    /** A trace that lets its events wait for some {@code latency} is guarded at longer steps too. A {@code renewal} is told the name of each file that is replaced or written over, and probes the new one. */
    Guard(BpfPrograms bpf, Optional<Duration> latency, Optional<Consumer<String>> renewal) {
        this.renewal = renewal;
        this.bpf = bpf;
        this.missing = new MissingProbes(bpf, renewal);
        this.moves = new Moves(bpf, missing);
        this.ticker = new Ticker("guard", bpf.deliveries());
        ticker.repeat(Math.min(latency.map(Duration::toNanos).orElse(TICK_NANOS), LONGEST_TICK_NANOS), this::look);
    }

    /** Starts to guard files. Call it before any of them gets a breakpoint. */
    void cover(List<ProbedFile> probed) {
        probed.stream().collect(Collectors.groupingBy(this::of)).forEach(moves::watch);
    }

    GuardedFile of(ProbedFile file) {
        return files.computeIfAbsent(file.id(), _ -> new GuardedFile(bpf, file, this::changed));
    }

    /** Takes a file's breakpoints out, and lets go of it. */
    void uncover(GuardedFile file) {
        if (files.values().remove(file)) {
            try (file) {
                file.removeProbes();
                missing.forget(file);
                moves.forget(file);
            }
        }
    }

    private void changed(GuardedFile file) {
        renewal.ifPresentOrElse(renew -> renew.accept(file.name()), () -> {
            bpf.notice(file.name() + " has changed; trace again to probe it as it is now");
            try (file) {
                moves.forget(file);
            }
        });
    }

    private void look() {
        moves.look(this::attempt);
        files.values().forEach(file -> attempt(file::look));
        missing.look();
    }

    private void attempt(Runnable work) {
        try {
            work.run();
        } catch (SystemException | BinaryException e) {
            bpf.gap("breakpoints could not be taken out: " + e.getMessage());
        }
    }

    @Override
    public void close() {
        ticker.close();
        try {
            moves.finish(this::attempt);
        } finally {
            files.values().forEach(GuardedFile::close);
        }
    }
}
