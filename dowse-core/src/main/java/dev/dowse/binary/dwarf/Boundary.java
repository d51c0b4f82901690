package dev.dowse.binary.dwarf;

import dev.dowse.arch.Architecture;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Term;
import dev.dowse.linux.sys.Die;
import java.util.List;

/**
 * Where the parameters of a function with code of its own are on its first instruction, and where its result is on its
 * last. DWARF never says the second, and for unoptimised code describes only the copies that the prologue will make.
 */
sealed interface Boundary permits GoBoundary, NativeBoundary {
    Term SP = new Term.Input(Architecture.HOST.stackPointer());
    Storage NOT_YET = Storage.missing("not yet in its place on entry");

    Storage parameter(Die parameter);

    Operand result();

    static boolean isInFrame(Storage storage) {
        return storage instanceof Storage.InPieces(List<Storage.Piece> pieces)
                ? pieces.stream().anyMatch(piece -> isInFrame(piece.storage()))
                : storage.read(0, 1).contains(Boundary::isFrameRegister);
    }

    static boolean isFrameRegister(Term term) {
        return term.equals(SP) || term.equals(Architecture.HOST.register(Architecture.HOST.framePointer()));
    }
}
