package dev.dowse.language.expr;

import java.util.ArrayList;
import java.util.List;

/** BPF instructions, as RFC 9669 encodes them, with labels. Registers go by their numbers. */
final class BpfAssembler {
    // Arithmetic.
    static final int ADD = 0x00;
    static final int SUBTRACT = 0x10;
    static final int MULTIPLY = 0x20;
    static final int DIVIDE = 0x30;
    static final int OR = 0x40;
    static final int AND = 0x50;
    static final int SHIFT_LEFT = 0x60;
    static final int SHIFT_RIGHT = 0x70;
    static final int NEGATE = 0x80;
    static final int REMAINDER = 0x90;
    static final int XOR = 0xa0;
    static final int MOVE = 0xb0;
    static final int SHIFT_RIGHT_SIGNED = 0xc0;

    // Conditions.
    static final int EQUAL = 0x10;
    static final int UNEQUAL = 0x50;
    static final int LESS = 0xa0;
    static final int LESS_SIGNED = 0xc0;

    private static final int JUMP = 0x05;
    private static final int JUMP_32 = 0x06;
    private static final int ARITHMETIC = 0x07;
    private static final int FROM_REGISTER = 0x08;
    private static final int WIDE_NUMBER = 0x18;
    private static final int LOAD = 0x79;
    private static final int STORE = 0x7b;
    private static final int CALL = 0x85;
    private static final int ATOMIC = 0xdb;
    private static final int FETCH = 0x01;
    private static final int IS_MAP_DESCRIPTOR = 1;
    private static final int IS_FUNCTION = 1;

    /** A place that jumps lead to, always forwards. */
    static final class Label {
        private final List<Integer> jumps = new ArrayList<>();

        boolean isUsed() {
            return !jumps.isEmpty();
        }
    }

    private final List<Long> code = new ArrayList<>();
    private final int origin;

    /** {@code origin} is the index in the image that the first instruction will have. */
    BpfAssembler(int origin) {
        this.origin = origin;
    }

    static long moving(int register, int number) {
        return encode(ARITHMETIC | MOVE, register, 0, 0, number);
    }

    private static long encode(int operation, int target, int source, int offset, int number) {
        return operation | target << 8 | source << 12 | (offset & 0xffffL) << 16 | (long) number << 32;
    }

    private void add(int operation, int target, int source, int offset, int number) {
        code.add(encode(operation, target, source, offset, number));
    }

    int size() {
        return code.size();
    }

    long[] instructions() {
        return code.stream().mapToLong(Long::longValue).toArray();
    }

    void calculate(int operation, int target, int source) {
        add(ARITHMETIC | FROM_REGISTER | operation, target, source, 0, 0);
    }

    void calculateWith(int operation, int target, int number) {
        add(ARITHMETIC | operation, target, 0, 0, number);
    }

    void set(int target, long number) {
        if (number == (int) number) {
            code.add(moving(target, (int) number));
        } else {
            add(WIDE_NUMBER, target, 0, 0, (int) number);
            add(0, 0, 0, 0, (int) (number >> Integer.SIZE));
        }
    }

    void setToMap(int target, int descriptor) {
        add(WIDE_NUMBER, target, IS_MAP_DESCRIPTOR, 0, descriptor);
        add(0, 0, 0, 0, 0);
    }

    void setToAddress(int target, int base, int offset) {
        calculate(MOVE, target, base);
        calculateWith(ADD, target, offset);
    }

    void load(int target, int base, int offset) {
        add(LOAD, target, base, offset, 0);
    }

    void store(int base, int offset, int source) {
        add(STORE, base, source, offset, 0);
    }

    /** Adds a register to memory atomically. With {@code gives}, the source register receives the old number. */
    void addAtomically(int base, int offset, int source, boolean gives) {
        add(ATOMIC, base, source, offset, gives ? ADD | FETCH : ADD);
    }

    void call(int helper) {
        add(CALL, 0, 0, 0, helper);
    }

    /** Calls a function of the same section, by its index in the image. libbpf links such a call without a relocation. */
    void callFunction(int index) {
        add(CALL, 0, IS_FUNCTION, 0, index - (origin + size() + 1));
    }

    void jump(Label to) {
        addJump(to, JUMP, 0, 0, 0);
    }

    void jumpIf(int left, int condition, int right, Label to) {
        addJump(to, JUMP | FROM_REGISTER | condition, left, right, 0);
    }

    void jumpIfNumber(int left, int condition, int number, Label to) {
        addJump(to, JUMP | condition, left, 0, number);
    }

    /**
     * Jumps on a helper's result, by the low half of r0: older kernels leave the other half of a map helper's result
     * undefined.
     */
    void jumpIfAnswer(int condition, int number, Label to) {
        addJump(to, JUMP_32 | condition, 0, 0, number);
    }

    private void addJump(Label to, int operation, int left, int right, int number) {
        to.jumps.add(code.size());
        add(operation, left, right, 0, number);
    }

    /** Puts a label at the next instruction. All jumps to the label must have been added already. */
    void place(Label label) {
        label.jumps.forEach(at -> code.set(at, code.get(at) | encode(0, 0, 0, code.size() - at - 1, 0)));
    }
}
