package dev.dowse.capture.sources.patch;

import dev.dowse.abi.Abi;
import dev.dowse.arch.Architecture;
import dev.dowse.arch.Detour;
import dev.dowse.arch.Patcher;
import dev.dowse.arch.ThreadRegisters.Syscall;
import dev.dowse.binary.elf.Extent;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.Libc;
import dev.dowse.linux.sys.SharedMapping;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.PatchPlan;
import dev.dowse.plan.PatchedFile;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Puts the agent into one process, and the jumps to it. Each step leaves a process that runs correctly, and in which
 * {@link Removal} finds all that the steps before have made.
 */
final class Installation {
    static final int READ_AND_EXECUTE = 5;

    private static final int READ_AND_WRITE = 3;
    private static final int READ_WRITE_AND_EXECUTE = 7;
    private static final int ANONYMOUS_AT_FREE_ADDRESS = 0x100020;
    private static final int SHARED_UNRESERVED = 0x4001;
    private static final int PRIVATE = 2;
    private static final int MADV_WIPEONFORK = 18;

    private final AreaLayout layout;
    private final List<AgentImage> images = new ArrayList<>();
    private final Vdso vdso;
    private final long area;

    /**
     * @param shared the area, which is locked until this is closed
     * @param time a moment at which the patched process was stopped
     */
    record Result(SharedMapping shared, ByteBuffer area, long time) {}

    /** Assembles the images, for which the process need not be stopped. */
    Installation(PatchPlan plan, AreaLayout layout, Task thread) {
        this.layout = layout;
        this.vdso = Vdso.in(thread);
        FreeSpace space = new FreeSpace(thread);
        List<Task.Code> code = thread.code();
        for (PatchedFile file : plan.probes().patched()) {
            List<Long> biases = AgentImage.biasesOf(file, code);
            if (biases.isEmpty()) {
                throw new SystemException("it has not loaded " + file.name());
            }
            biases.forEach(bias -> images.add(AgentImage.of(plan, file, bias, space)));
        }
        this.area = space.take(layout.size(), images.getFirst().start(), Long.MAX_VALUE);
    }

    List<AgentImage> images() {
        return images;
    }

    /** Where all of a stopped process's threads keep their ids, counted from their thread pointers. */
    static Optional<Integer> threadIdOffset(List<Tracee> threads, RemoteMemory memory) {
        return Architecture.HOST.patcher().threadIdOffsets().stream()
                .filter(offset -> threads.stream().allMatch(thread -> {
                    long pointer = thread.registers().threadPointer();
                    return memory.read(pointer, offset + Integer.BYTES)
                            .filter(block -> block.getLong(0) == pointer && block.getInt(offset) == thread.task.id())
                            .isPresent();
                }))
                .findFirst();
    }

    /** Patches the process. On a failure, what was made is taken out. */
    Result perform(StoppedProcess stopped) {
        int tidOffset = check(stopped);
        SharedMapping shared = null;
        try {
            for (AgentImage image : images) {
                map(stopped, image, tidOffset);
            }
            shared = share(stopped);
            ByteBuffer mapped = shared.map(layout.size());
            protect(stopped);
            divert(stopped);
            return new Result(shared, mapped, System.nanoTime());
        } catch (RuntimeException e) {
            if (shared != null) {
                shared.close();
            }
            try {
                new Removal(stopped).perform();
            } catch (SystemException other) {
                e.addSuppressed(other);
            }
            throw e;
        }
    }

    /** Checks what shows while the process runs. That can spare it a stop, and loads the code that the stop needs. */
    void checkRunning(Task thread) {
        try (RemoteMemory memory = new RemoteMemory(thread)) {
            checkCode(thread, memory);
        }
    }

    private int check(StoppedProcess stopped) {
        checkCode(stopped.thread(), stopped.memory());
        // A moved call pushes its return address on the ordinary stack alone.
        if (stopped.threads().stream().anyMatch(thread -> thread.task.hasShadowStack())) {
            throw new SystemException("it has a shadow stack");
        }
        return threadIdOffset(stopped.threads(), stopped.memory())
                .orElseThrow(() -> new SystemException("not all of its threads are glibc's or musl's"));
    }

    private void checkCode(Task thread, RemoteMemory memory) {
        if (PlacedImage.allIn(thread).stream().anyMatch(PlacedImage::hasOwner)) {
            throw new SystemException("another dowse has patched it");
        }
        if (Vdso.in(thread).start() != vdso.start()) {
            throw new SystemException("it has just called exec");
        }
        List<Task.Code> writable = thread.writableCode();
        if (pages().stream()
                .anyMatch(run ->
                        writable.stream().anyMatch(code -> code.start() < run.end() && run.start() < code.end()))) {
            throw new SystemException("its code is writable, and may change");
        }
        requireOriginalCode(memory);
    }

    private void requireOriginalCode(RemoteMemory memory) {
        for (AgentImage image : images) {
            for (Detour detour : image.file().detours()) {
                if (!memory.holds(detour.address() + image.bias(), detour.original())
                        || detour.island()
                                .filter(island -> !memory.holds(island.address() + image.bias(), island.original()))
                                .isPresent()) {
                    throw new SystemException("its code differs from "
                            + image.file().name() + ", as it does under another tracer's breakpoints");
                }
            }
        }
    }

    private void map(StoppedProcess stopped, AgentImage image, int tidOffset) {
        ByteBuffer bytes = image.bytes()
                .putLong(Abi.Agent.AREA, area)
                .putLong(Abi.Agent.AREA_SIZE, layout.size())
                .putLong(Abi.Agent.CLOCK, vdso.function("clock_gettime"))
                .putLong(Abi.Agent.GETCPU, vdso.function("getcpu"))
                .putInt(Abi.Agent.PID, stopped.process.id())
                .putInt(Abi.Agent.TID_OFFSET, tidOffset)
                .putInt(Abi.Agent.CELL_MASK, layout.cells() - 1)
                .putInt(Abi.Agent.RING_MASK, layout.slots() - 1)
                .putInt(Abi.Agent.SLOT_SIZE, layout.slotSize());
        long size = (long) Libc.PAGE_SIZE + bytes.limit();
        stopped.call(Syscall.MMAP, image.gate(), size, READ_AND_EXECUTE, PRIVATE | ANONYMOUS_AT_FREE_ADDRESS, -1, 0);
        stopped.memory().write(image.start(), bytes);
        stopped.call(Syscall.MADVISE, image.gate(), Libc.PAGE_SIZE, MADV_WIPEONFORK);
    }

    private SharedMapping share(StoppedProcess stopped) {
        stopped.call(
                Syscall.MMAP,
                area,
                layout.size(),
                READ_AND_WRITE,
                SHARED_UNRESERVED | ANONYMOUS_AT_FREE_ADDRESS,
                -1,
                0);
        SharedMapping shared = PlacedImage.openArea(stopped.thread(), new Extent(area, area + layout.size()));
        if (!shared.tryToLock()) {
            shared.close();
            throw new SystemException("another process has locked the memory that it was to share");
        }
        return shared;
    }

    /** The pages that are written to. */
    private List<Extent> pages() {
        return Journal.pagesOf(images.stream()
                .flatMap(image -> image.stubs().writes().stream())
                .mapToLong(Patcher.Write::address));
    }

    /**
     * A uprobe would overwrite a byte of a jump, or run the file's instruction and go on in the middle of one. The
     * kernel places none in a writable mapping, and nothing else keeps it out.
     */
    private void protect(StoppedProcess stopped) {
        for (AgentImage image : images) {
            stopped.memory()
                    .write(image.gate(), RemoteMemory.wrap(new byte[Long.BYTES]).putLong(0, area));
        }
        for (Extent run : pages()) {
            stopped.call(Syscall.MPROTECT, run.start(), run.end() - run.start(), READ_WRITE_AND_EXECUTE);
        }
    }

    private void divert(StoppedProcess stopped) {
        Map<Long, Long> resumptions = new HashMap<>();
        images.forEach(image -> resumptions.putAll(image.stubs().resumptions()));
        long stub = stopped.syscallStub();
        boolean isClear = stopped.runUntil(() -> {
            Whereabouts threads = Whereabouts.in(stopped);
            // Where a thread goes on from the stub for syscalls is hidden on its stack.
            return threads.interrupted().stream().noneMatch(position -> resumptions.containsKey(position.instruction()))
                    && threads.all().stream()
                            .noneMatch(position ->
                                    position.instruction() >= stub && vdso.contains(position.instruction()));
        });
        if (!isClear) {
            throw new SystemException("a signal's handler will return into the instructions that were to be replaced");
        }
        requireOriginalCode(stopped.memory());
        for (Tracee thread : stopped.threads()) {
            Long resumption = resumptions.get(thread.registers().position().instruction());
            if (resumption != null) {
                thread.setRegisters(thread.registers().at(resumption));
            }
        }
        for (AgentImage image : images) {
            for (Patcher.Write write : image.stubs().writes()) {
                stopped.memory().write(write.address(), write.patched().asReadOnlyByteBuffer());
            }
        }
    }
}
