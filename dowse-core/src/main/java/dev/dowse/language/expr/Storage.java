package dev.dowse.language.expr;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;

/** Where the bytes of a value are. */
public interface Storage {
    /** Reads up to eight of the value's bytes, as an unsigned number. */
    Term read(long offset, int size);

    default Term address() {
        return new Term.Missing("not in memory, so it has no address");
    }

    static Storage at(Term address) {
        return new InMemory(address);
    }

    static Storage of(Term value) {
        return value instanceof Term.Missing ? at(value) : new InTerm(value);
    }

    static Storage missing(String reason) {
        return at(new Term.Missing(reason));
    }

    default Storage from(long offset) {
        return offset == 0 ? this : new Shifted(this, offset);
    }

    record InMemory(@Override Term address) implements Storage {
        @Override
        public Term read(long offset, int size) {
            return Term.load(address.plus(offset), size);
        }
    }

    record InTerm(Term value) implements Storage {
        @Override
        public Term read(long offset, int size) {
            return offset < 0 || offset + size > Long.BYTES
                    ? new Term.Missing("optimised out")
                    : value.apply(Operator.SHIFT_RIGHT, offset * Byte.SIZE).extended(size * Byte.SIZE, false);
        }
    }

    record Shifted(Storage whole, long by) implements Storage {
        @Override
        public Term read(long offset, int size) {
            return whole.read(by + offset, size);
        }

        @Override
        public Term address() {
            return whole.address().plus(by);
        }
    }

    /** Storage that is read on entry, even for an expression that is computed on return. */
    record OnEntry(Storage storage) implements Storage {
        @Override
        public Term read(long offset, int size) {
            return storage.read(offset, size).onEntry();
        }

        @Override
        public Term address() {
            return storage.address().onEntry();
        }
    }

    record Piece(long offset, long size, Storage storage) {}

    record InPieces(List<Piece> pieces) implements Storage {
        @Override
        public Term read(long offset, int size) {
            for (Piece piece : pieces) {
                long inside = offset - piece.offset();
                if (inside >= 0 && inside < piece.size()) {
                    int here = (int) Math.min(size, piece.size() - inside);
                    Term low = piece.storage().read(inside, here);
                    return here == size
                            ? low
                            : read(offset + here, size - here)
                                    .apply(Operator.SHIFT_LEFT, (long) here * Byte.SIZE)
                                    .apply(Operator.OR, low);
                }
            }
            return new Term.Missing("optimised out");
        }
    }

    static Storage of(ByteBuffer constant) {
        return new InPieces(IntStream.range(0, constant.limit())
                .mapToObj(i -> new Piece(i, 1, of(Term.of(constant.get(i)))))
                .toList());
    }
}
