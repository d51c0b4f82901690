package dev.dowse.decode.runtime.v8;

import dev.dowse.abi.Abi;
import dev.dowse.decode.runtime.RuntimeCode;
import dev.dowse.decode.runtime.TargetMemory;
import java.util.List;
import java.util.Optional;

/** A function as Sparkplug has compiled it, one bytecode after another. */
final class BaselineCode implements RuntimeCode {
    /** The first bytecodes are prefixes, which make the next one's operands two and four bytes wide in turn. */
    private static final int PREFIXES = 4;

    private final V8Version version;
    private final RuntimeCode function;
    private final PackedTable codeSizes;
    private final PackedTable bytecodes;

    BaselineCode(CodeDescription description, V8Version version) {
        this.version = version;
        this.function = description.linked(0);
        this.codeSizes = new PackedTable(description, Abi.V8_PART_POSITIONS);
        this.bytecodes = new PackedTable(description, Abi.V8_PART_BYTECODES);
    }

    @Override
    public List<Call> at(int position) {
        int instruction = CodeOffset.of(position).instruction();
        return function.at(codeSizes
                .search(sizes -> bytecodes.search(code -> Optional.of(bytecodeAt(instruction, sizes, code))))
                .orElse(Abi.V8_NO_POSITION));
    }

    /** The table has the size of the prologue, and then that of each bytecode's instructions. */
    private int bytecodeAt(int instruction, byte[] table, byte[] code) {
        PackedNumbers sizes = new PackedNumbers(table, 0);
        long end = sizes.nextUnsigned();
        int bytecode = -1;
        for (int next = 0; end <= instruction; next += sizeAt(code, next)) {
            bytecode = next;
            end += sizes.nextUnsigned();
        }
        return bytecode;
    }

    private int sizeAt(byte[] code, int offset) {
        PackedNumbers bytes = new PackedNumbers(code, offset);
        int first = bytes.nextByte();
        int size = first < PREFIXES ? 1 + version.sizeOf(bytes.nextByte(), 2 << (first % 2)) : version.sizeOf(first, 1);
        if (size == 0) {
            throw new TargetMemory.Unreadable("a bytecode");
        }
        return size;
    }
}
