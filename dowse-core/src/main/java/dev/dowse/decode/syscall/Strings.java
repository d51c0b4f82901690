package dev.dowse.decode.syscall;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.event.stream.ValueSink;
import org.jspecify.annotations.Nullable;

/** Arguments that point to text that ends in NUL. The tables name them in lower case. */
enum Strings implements ArgumentType {
    /** A name that is not a path. */
    STRING,
    PATH,
    /** The path of a program to execute. */
    PROGRAM,
    /** An array of pointers to strings. */
    ARGV;

    @Override
    public void plan(int operand, CopyPlan plan) {
        int operation = this == ARGV ? Abi.COPY_STRINGS : Abi.COPY_STRING;
        Direction.IN.plan(operation, operand, Abi.OPERAND_ONE, 1, limit(plan.stringLimit()), plan);
    }

    private int limit(int stringLimit) {
        return this == ARGV ? Math.max(stringLimit, Abi.MAX_PATH) : Abi.MAX_PATH;
    }

    boolean isPath() {
        return this == PATH || this == PROGRAM;
    }

    @Override
    public void write(long address, Invocation call, ValueSink out) {
        ExecutedProgram executed = call.executed();
        if (address == 0) {
            out.pointer(0);
        } else if (this == ARGV) {
            writeList(address, executed, call, out);
        } else if (this == PROGRAM && executed != null && call.peek(address, 1) == null) {
            // A successful exec cannot be read again on exit, but the kernel's own copy came with the exec event.
            out.bytes(executed.filename(), 0, executed.filename().length, false);
        } else {
            writeOne(address, call, out);
        }
    }

    private void writeOne(long address, Invocation call, ValueSink out) {
        int limit = limit(call.stringLimit());
        Chunks memory = call.read(address, limit + 1, false, out);
        if (memory != null) {
            int length = Chunks.stringLength(memory.data(), memory.offset(), memory.size());
            out.bytes(memory.data().array(), memory.offset(), Math.min(length, limit), length == memory.size());
        }
    }

    private void writeList(long address, @Nullable ExecutedProgram executed, Invocation call, ValueSink out) {
        int count = 0;
        Chunks slot;
        while ((slot = call.peek(address + (long) Long.BYTES * count, Long.BYTES)) != null
                && slot.data().getLong(slot.offset()) != 0) {
            count++;
        }
        boolean cut = slot == null;
        if (cut && count == 0) {
            if (executed != null && !executed.mayBeInterpreted()) {
                executed.writeArguments(out);
            } else {
                call.explainAbsence(address, out);
            }
            return;
        }
        out.beginArray(cut);
        for (int i = 0; i < count; i++) {
            slot = requireNonNull(call.peek(address + (long) Long.BYTES * i, Long.BYTES));
            long string = slot.data().getLong(slot.offset());
            byte[] copy = executed == null || call.peek(string, 1) != null ? null : executed.argument(i, count, cut);
            if (copy == null) {
                writeOne(string, call, out);
            } else {
                out.bytes(copy, 0, copy.length, false);
            }
        }
        out.endArray(cut);
    }

    @Override
    public ArgumentType in32Bits() {
        return this == ARGV ? Scalars.PTR : this;
    }
}
