package dev.dowse.decode;

import dev.dowse.abi.Abi;
import dev.dowse.decode.syscall.Invocation;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.event.stream.Label;
import dev.dowse.linux.proc.Task;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import org.jspecify.annotations.Nullable;

/**
 * Reads, through /proc, the inputs of a syscall that was already blocked when tracing began. What is read counts only
 * if the thread is still in that call afterwards.
 */
record BlockedThread(int tid, int number, Invocation call) {
    @Nullable
    Label descriptor(int descriptor) {
        return new Task(tid)
                .link(descriptor < 0 ? "cwd" : "fd/" + descriptor)
                .filter(name -> isStillBlocked())
                .map(Label::new)
                .orElse(null);
    }

    void fetch(long address, int size, Chunks into) {
        if (address < 0 || (into.find(address, Abi.CHUNK_ENTRY) && into.size() >= size)) {
            return;
        }
        ByteBuffer bytes = ByteBuffer.allocate(size);
        try (FileChannel memory = FileChannel.open(new Task(tid).file("mem"))) {
            if (memory.read(bytes, address) > 0 && isStillBlocked()) {
                into.add(address, Abi.CHUNK_ENTRY, bytes.array(), bytes.position());
            }
        } catch (IOException e) {
            // The value is then shown as unavailable.
        }
    }

    private boolean isStillBlocked() {
        StringBuilder expected = new StringBuilder().append(number).append(' ');
        for (int i = 0; i < Abi.ARGUMENTS; i++) {
            expected.append("0x").append(Long.toHexString(call.argument(i))).append(' ');
        }
        return new Task(tid).text("syscall").startsWith(expected.toString());
    }
}
