package dev.dowse.decode.syscall;

import dev.dowse.abi.Abi;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.ValueSink;

/**
 * An argument that points to data, a structure or an array.
 *
 * @param count the operand that says how many there are
 * @param room if the count is the result, the argument that says how many fit; otherwise -1
 */
record Pointer(Direction direction, Contents contents, int count, int room) implements ArgumentType {
    private static final Label IN = new Label("in");
    private static final Label OUT = new Label("out");

    @Override
    public void plan(int operand, CopyPlan plan) {
        int operation = contents instanceof Contents.DescriptorSet ? Abi.COPY_BITS : Abi.COPY_BYTES;
        direction.plan(operation, operand, count, contents.unit(), contents.limit(plan.stringLimit()), plan);
    }

    @Override
    public void write(long address, Invocation call, ValueSink out) {
        boolean written = direction.wasWritten(call);
        // With no room, a call such as getxattr only says how much it would need.
        boolean onlyMeasures = room >= 0 && written && call.argument(room) == 0 && call.result() != 0;
        if (address == 0 || onlyMeasures || (!written && !direction.isInput())) {
            out.pointer(address);
        } else if (direction == Direction.BOTH) {
            out.beginStruct();
            out.field(IN);
            write(address, false, call, out);
            if (written) {
                out.field(OUT);
                write(address, true, call, out);
            }
            out.endStruct();
        } else {
            write(address, written, call, out);
        }
    }

    private void write(long address, boolean output, Invocation call, ValueSink out) {
        long things = call.operand(count, output);
        long held = things;
        if (room >= 0) {
            held = Math.min(things, call.operand(room, false));
        } else if (count >= Abi.OPERAND_POINTEE && call.operand(count, false) >= 0) {
            held = Math.min(things, call.operand(count, false));
        }
        if (things < 0) {
            out.unavailable("its length could not be read");
            return;
        }
        boolean isBits = contents instanceof Contents.DescriptorSet;
        long total = isBits ? (things + 63) / 64 * 8 : things * contents.unit();
        int wanted = (int) Math.min(isBits ? total : held * contents.unit(), contents.limit(call.stringLimit()));
        write(contents, address, wanted, total, output, call, out);
    }

    /** Shows the first {@code wanted} bytes of the {@code total} at an address, or why it cannot. */
    static void write(
            Contents contents, long address, int wanted, long total, boolean output, Invocation call, ValueSink out) {
        if (wanted == 0) {
            contents.write(Chunks.NO_DATA, 0, 0, total, call, out);
            return;
        }
        Chunks memory = call.read(address, wanted, output, out);
        if (memory != null) {
            contents.write(memory.data(), memory.offset(), Math.min(wanted, memory.size()), total, call, out);
        }
    }

    @Override
    public ArgumentType in32Bits() {
        boolean sameLayout = contents instanceof Contents.Plain
                || contents instanceof SocketAddress
                || (contents instanceof Contents.One(Scalar scalar) && scalar.size() == Integer.BYTES);
        return sameLayout ? this : Scalars.PTR;
    }
}
