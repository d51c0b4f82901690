package dev.dowse.binary.dwarf;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Term;
import dev.dowse.linux.sys.Die;
import dev.dowse.linux.sys.DwarfLocation;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs a DWARF location expression on terms in place of numbers. */
final class LocationMachine {
    static final String OPTIMISED_OUT = "optimised out";

    private static final Term UNSUPPORTED = new Term.Missing("its location is too complex to evaluate");
    private static final int MAX_OPERATIONS = 200;

    /** Each copy of a stack entry doubles the size of a term, so copies are limited. */
    private static final int MAX_COPIES = 4;

    private static final int OP_LITERAL = 0x30;
    private static final int OP_REGISTER = 0x50;
    private static final int OP_BASED = 0x70;
    private static final int OP_REGISTER_X = 0x90;

    /** What an expression can refer to. */
    interface Context {
        Term register(long number);

        Term frameBase();

        Term frameAddress();

        /** The run-time address of a variable, from its address in the file. */
        Term address(long address);

        Term threadLocal(Term offset);

        Term registerOnEntry(long number);
    }

    private final Context context;
    private final List<Term> stack = new ArrayList<>();
    private final List<Storage.Piece> pieces = new ArrayList<>();

    /** Where the present piece is, if it is not in memory; otherwise null. */
    private @Nullable Storage place;

    private long bitsDone;
    private int copies;
    private boolean typed;

    private LocationMachine(Context context) {
        this.context = context;
    }

    static Storage storage(List<DwarfLocation.Operation> operations, Context context) {
        if (operations.size() > MAX_OPERATIONS) {
            return Storage.of(UNSUPPORTED);
        }
        LocationMachine machine = new LocationMachine(context);
        operations.forEach(machine::run);
        return machine.pieces.isEmpty() ? machine.finish() : new Storage.InPieces(machine.pieces);
    }

    /** What a frame base or an unwind rule computes: the address, or the contents of the register that it names. */
    static Term value(List<DwarfLocation.Operation> operations, Context context) {
        return switch (storage(operations, context)) {
            case Storage.InTerm register -> register.value();
            case Storage other -> other.address();
        };
    }

    private Storage finish() {
        Storage found = place != null ? place : stack.isEmpty() ? Storage.missing(OPTIMISED_OUT) : Storage.at(pop());
        place = null;
        typed = false;
        stack.clear();
        return found;
    }

    private Term pop() {
        return stack.isEmpty() ? UNSUPPORTED : stack.removeLast();
    }

    private void fail(Term why) {
        place = place == null ? Storage.of(why) : place;
    }

    private void run(DwarfLocation.Operation op) {
        int code = op.code();
        if (code == 0x93 || code == 0x9d) {
            piece(code == 0x93 ? op.first() * Byte.SIZE : op.first(), code == 0x93 ? 0 : op.second());
        } else if (place != null) {
            return;
        } else if (code == 0x9f) {
            place = Storage.of(pop());
        } else if (code == 0xa8 || code == 0xf7) {
            convert(op.type());
        } else if (typed) {
            // Arithmetic on a typed stack has that type's width and sign.
            fail(UNSUPPORTED);
        } else if ((code >= OP_REGISTER && code < OP_BASED) || code == OP_REGISTER_X) {
            place = Storage.of(context.register(code == OP_REGISTER_X ? op.first() : code - OP_REGISTER));
        } else if (code == 0x9e) {
            place = Storage.of(op.data());
        } else if (code >= 0x12 && code <= 0x17) {
            shuffle(code, op.first());
        } else if (code != 0x96) {
            Term result = compute(op);
            stack.add(result);
            if (result instanceof Term.Missing) {
                fail(result);
            }
        }
    }

    private void piece(long bits, long from) {
        Storage storage = finish();
        boolean isWhole = bits % Byte.SIZE == 0 && bitsDone % Byte.SIZE == 0 && from % Byte.SIZE == 0;
        pieces.add(new Storage.Piece(
                bitsDone / Byte.SIZE,
                Math.ceilDiv(bits, Byte.SIZE),
                isWhole ? storage.from(from / Byte.SIZE) : Storage.of(UNSUPPORTED)));
        bitsDone += bits;
    }

    private void convert(@Nullable Die type) {
        int encoding = type == null ? 0x07 : Dw.number(type, Dw.AT_ENCODING);
        int size = type == null ? Long.BYTES : Dw.number(type, Dw.AT_BYTE_SIZE);
        if (encoding < 0x05 || encoding > 0x08 || size < 1 || size > Long.BYTES) {
            fail(UNSUPPORTED);
        }
        stack.add(pop().extended(Math.clamp(size, 1, Long.BYTES) * Byte.SIZE, encoding <= 0x06));
        typed = type != null;
    }

    private void shuffle(int code, long index) {
        long depth = code == 0x15 ? index : code == 0x17 ? 2 : code == 0x14 || code == 0x16 ? 1 : 0;
        if (depth < 0 || depth >= stack.size() || copies > MAX_COPIES) {
            fail(UNSUPPORTED);
            return;
        }
        int at = stack.size() - 1 - (int) depth;
        switch (code) {
            case 0x13 -> pop(); // drop
            case 0x16, 0x17 -> stack.add(at, pop()); // swap, rot
            default -> { // dup, over, pick
                stack.add(stack.get(at));
                copies++;
            }
        }
    }

    private Term compute(DwarfLocation.Operation op) {
        int code = op.code();
        if (code >= OP_LITERAL && code < OP_REGISTER) {
            return Term.of(code - OP_LITERAL);
        }
        if (code >= OP_BASED && code < OP_REGISTER_X) {
            return context.register(code - OP_BASED).plus(op.first());
        }
        return switch (code) {
            case 0x03 -> context.address(op.first());
            case 0x06 -> Term.load(pop(), Long.BYTES);
            case 0x94 -> Term.load(pop(), Math.clamp(op.first(), 1, Long.BYTES));
            case 0x08, 0x09, 0x0a, 0x0b, 0x0c, 0x0d, 0x0e, 0x0f, 0x10, 0x11 -> Term.of(op.first());
            case 0x1f -> Term.of(0).apply(Operator.SUBTRACT, pop());
            case 0x20 -> pop().apply(Operator.XOR, -1);
            case 0x23 -> pop().plus(op.first());
            case 0x91 -> context.frameBase().plus(op.first());
            case 0x92 -> context.register(op.first()).plus(op.second());
            case 0x9c -> context.frameAddress();
            case 0x9b, 0xe0 -> context.threadLocal(pop());
            case 0xa3, 0xf3 -> entryValue(op.inner());
            case 0xa0, 0xf2, 0xfa -> new Term.Missing(OPTIMISED_OUT); // a pointer to nothing, or a dropped parameter
            case 0xa5, 0xf5 -> op.first() >= Abi.INPUT_IP ? Term.Missing.IN_FLOAT_REGISTER : UNSUPPORTED;
            default -> binary(code);
        };
    }

    private Term entryValue(List<DwarfLocation.Operation> of) {
        int code = of.size() == 1 ? of.getFirst().code() : 0;
        return code >= OP_REGISTER && code < OP_BASED
                ? context.registerOnEntry(code - OP_REGISTER)
                : new Term.Missing(OPTIMISED_OUT);
    }

    private Term binary(int code) {
        Term b = pop();
        Term a = pop();
        return switch (code) {
            case 0x1a -> a.apply(Operator.AND, b);
            case 0x1b -> a.apply(Operator.DIVIDE_SIGNED, b);
            case 0x1c -> a.apply(Operator.SUBTRACT, b);
            case 0x1d -> a.apply(Operator.REMAINDER, b);
            case 0x1e -> a.apply(Operator.MULTIPLY, b);
            case 0x21 -> a.apply(Operator.OR, b);
            case 0x22 -> a.apply(Operator.ADD, b);
            case 0x24 -> a.apply(Operator.SHIFT_LEFT, b);
            case 0x25 -> a.apply(Operator.SHIFT_RIGHT, b);
            case 0x26 -> a.apply(Operator.SHIFT_RIGHT_SIGNED, b);
            case 0x27 -> a.apply(Operator.XOR, b);
            case 0x29 -> a.apply(Operator.EQUAL, b);
            case 0x2a -> a.apply(Operator.LESS_SIGNED, b).not();
            case 0x2b -> b.apply(Operator.LESS_SIGNED, a);
            case 0x2c -> b.apply(Operator.LESS_SIGNED, a).not();
            case 0x2d -> a.apply(Operator.LESS_SIGNED, b);
            case 0x2e -> a.apply(Operator.EQUAL, b).not();
            default -> UNSUPPORTED;
        };
    }
}
