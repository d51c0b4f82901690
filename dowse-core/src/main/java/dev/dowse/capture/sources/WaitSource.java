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
    private static final List<Hook> HOOKS = Stream.of(
                    "packets_received", "packet_sent", "thread_woken", "thread_switch")
            .map(name -> new Hook(name, Skipped.WAITS))
            .toList();

    /** The table of what each syscall waits for, which is made while the programs are being loaded. */
    private final CompletableFuture<ByteBuffer> subjects =
            CompletableFuture.supplyAsync(WaitSource::subjects, work -> Threads.start("subjects", work));

    private static ByteBuffer subjects() {
        SyscallTable table = SyscallTable.get();
        ByteBuffer all = Memory.allocate((Abi.OTHER_SYSCALLS + 1) * Abi.Subject.BYTES);
        for (SyscallTable.Entry entry : table.entries()) {
            WaitSubject subject = WaitSubject.of(table.signature(entry.id()));
            all.put(entry.id() * Abi.Subject.BYTES + Abi.Subject.KIND, (byte) subject.kind())
                    .put(entry.id() * Abi.Subject.BYTES + Abi.Subject.ARGUMENT, (byte) subject.argument())
                    .put(entry.id() * Abi.Subject.BYTES + Abi.Subject.MAY_LOCK, (byte) (subject.mayLock() ? 1 : 0));
        }
        return all;
    }

    @Override
    public void prepare(BpfObject object) {
        HOOKS.forEach(hook -> hook.enable(object));
        object.resize("kernel_walks", BpfObject.possibleCpus());
    }

    @Override
    public void attach(BpfPrograms bpf) {
        bpf.map("subjects").fill(subjects.join(), Abi.OTHER_SYSCALLS + 1);
        HOOKS.forEach(hook -> hook.attach(bpf));
    }
}
