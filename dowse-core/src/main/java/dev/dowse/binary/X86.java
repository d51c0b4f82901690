package dev.dowse.binary;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.dec.Decoder;

/** All that reading a binary has to know of the processor. */
final class X86 {
    static final int ELF_MACHINE = 62;

    private X86() {}

    static boolean isWholeInstructions(byte[] code) {
        Decoder decoder = new Decoder(64, code, 0L);
        Instruction instruction = new Instruction();
        while (decoder.getIP() < code.length) {
            decoder.decode(instruction);
            if (instruction.isInvalid()) {
                return false;
            }
        }
        return true;
    }
}
