package dev.dowse.bench;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;

/** While it is open, the kernel counts the run time of BPF programs. That adds two readings of the clock to each run. */
final class BpfStatistics implements AutoCloseable {
    private static final int RUN_TIME = 0;

    private final int descriptor = call("bpf_enable_stats", RUN_TIME);

    BpfStatistics() throws IOException {}

    @SuppressWarnings("restricted")
    private static int call(String function, int argument) throws IOException {
        int result;
        try {
            result = (int) Linker.nativeLinker()
                    .downcallHandle(
                            SymbolLookup.libraryLookup("libbpf.so.1", Arena.global())
                                    .findOrThrow(function),
                            FunctionDescriptor.of(JAVA_INT, JAVA_INT))
                    .invokeExact(argument);
        } catch (Throwable e) {
            throw new IOException("cannot call " + function, e);
        }
        if (result < 0) {
            throw new IOException(function + " has failed with " + result);
        }
        return result;
    }

    @Override
    public void close() throws IOException {
        call("close", descriptor);
    }
}
