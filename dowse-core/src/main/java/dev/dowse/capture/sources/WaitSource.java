package dev.dowse.capture.sources;

import dev.dowse.abi.Abi;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.Hook;
import dev.dowse.capture.load.Source;
import dev.dowse.capture.rings.Skipped;
import dev.dowse.capture.rings.Threads;
import dev.dowse.decode.syscall.SyscallTable;
import dev.dowse.decode.syscall.WaitSubject;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.Memory;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The time that threads spend off the CPU, and who ends it. */
public final class WaitSource implements Source {
    private final List<Hook> hooks;

    /** The table of what each syscall waits for, which is made while the programs are being loaded. */
    private final CompletableFuture<ByteBuffer> subjects =
            CompletableFuture.supplyAsync(WaitSource::subjects, work -> Threads.start("subjects", work));

    /** Only for {@code findsSenders} is the waker of a packet's reader its sender, which costs each packet two hooks. */
    public WaitSource(boolean findsSenders) {
        this.hooks = Stream.concat(
                        findsSenders ? Stream.of("packets_received", "packet_sent") : Stream.empty(),
                        Stream.of("thread_woken", "thread_switch"))
                .map(name -> new Hook(name, Skipped.WAITS))
                .toList();
    }

    private static ByteBuffer subjects() {
        SyscallTable table = SyscallTable.get();
        ByteBuffer all = Memory.allocate((Abi.OTHER_SYSCALLS + 1) * Abi.Subject.BYTES);
        for (SyscallTable.Entry entry : table.entries()) {
            WaitSubject subject = WaitSubject.of(table.signature(entry.id()));
            all.put(entry.id() * Abi.Subject.BYTES + Abi.Subject.KIND, (byte) subject.kind())
                    .put(entry.id() * Abi.Subject.BYTES + Abi.Subject.ARGUMENT, (byte) subject.argument())
                    .put(entry.id() * Abi.Subject.BYTES + Abi.Subject.PURPOSE, (byte) subject.purpose());
        }
        return all;
    }

    @Override
    public void prepare(BpfObject object) {
        hooks.forEach(hook -> hook.enable(object));
        object.resize("kernel_walks", BpfObject.possibleCpus());
    }

    @Override
    public void attach(BpfPrograms bpf) {
        bpf.map("subjects").fill(subjects.join(), Abi.OTHER_SYSCALLS + 1);
        hooks.forEach(hook -> hook.attach(bpf));
    }
}
