package dev.dowse.linux.sys;

import java.nio.ByteBuffer;

/** A seccomp filter, in classic BPF. The kernel has checked that it only jumps forward and stays within its data. */
public final class SeccompFilter {
    private static final int ALLOW = 0x7fff;
    private static final int LOG = 0x7ffc;
    private static final int MEMORY_WORDS = 16;
    private static final int FROM_X = 8;

    private final ByteBuffer program;

    SeccompFilter(ByteBuffer program) {
        this.program = program;
    }

    /** Whether the filter lets a syscall run, given as a {@code struct seccomp_data}. */
    public boolean allows(ByteBuffer data) {
        int action = run(data) >>> Short.SIZE;
        return action == ALLOW || action == LOG;
    }

    private int run(ByteBuffer data) {
        int[] memory = new int[MEMORY_WORDS];
        int a = 0;
        int x = 0;
        for (int at = 0; at < program.limit(); at += Long.BYTES) {
            int code = program.getChar(at);
            int k = program.getInt(at + Integer.BYTES);
            int operand = (code & FROM_X) != 0 ? x : k;
            switch (code & 7) {
                case 0 -> a = load(code, k, data, memory);
                case 1 -> x = load(code, k, data, memory);
                case 2 -> memory[k] = a;
                case 3 -> memory[k] = x;
                case 4 -> {
                    if (code >> 4 == 3 && operand == 0) {
                        return 0;
                    }
                    a = calculate(code, a, operand);
                }
                case 5 ->
                    at += Long.BYTES
                            * (code >> 4 == 0 ? k : program.get(at + (holds(code, a, operand) ? 2 : 3)) & 0xff);
                case 6 -> {
                    return code >> 4 == 1 ? a : k;
                }
                default -> {
                    a = code >> 7 == 1 ? x : a;
                    x = a;
                }
            }
        }
        return 0;
    }

    private static int load(int code, int k, ByteBuffer data, int[] memory) {
        return switch (code >> 5) {
            case 0 -> k;
            case 1 -> data.getInt(k);
            case 3 -> memory[k];
            default -> data.limit();
        };
    }

    private static int calculate(int code, int a, int operand) {
        return switch (code >> 4) {
            case 0 -> a + operand;
            case 1 -> a - operand;
            case 2 -> a * operand;
            case 3 -> Integer.divideUnsigned(a, operand);
            case 4 -> a | operand;
            case 5 -> a & operand;
            case 6 -> a << operand;
            case 7 -> a >>> operand;
            case 8 -> -a;
            default -> a ^ operand;
        };
    }

    private static boolean holds(int code, int a, int operand) {
        return switch (code >> 4) {
            case 1 -> a == operand;
            case 2 -> Integer.compareUnsigned(a, operand) > 0;
            case 3 -> Integer.compareUnsigned(a, operand) >= 0;
            default -> (a & operand) != 0;
        };
    }
}
