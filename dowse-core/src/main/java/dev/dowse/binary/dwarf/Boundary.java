package dev.dowse.binary.dwarf;

import dev.dowse.arch.x86.Callers;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Registers;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Term;
import dev.dowse.linux.sys.Die;
import java.util.List;

/**
 * Where the parameters of a function with code of its own are on its first instruction, and where its result is on its
 * last. DWARF never says the second, and for unoptimised code describes only the copies that the prologue will make.
 */
sealed interface Boundary permits GoBoundary, NativeBoundary {
    Storage NOT_YET = Storage.missing("not yet in its place on entry");

    Storage parameter(Die parameter);

    Operand result(Callers callers);

    static boolean isInFrame(Storage storage) {
        return storage instanceof Storage.InPieces(List<Storage.Piece> pieces)
                ? pieces.stream().anyMatch(piece -> isInFrame(piece.storage()))
                : storage.read(0, 1).contains(Boundary::isFrameRegister);
    }

    static boolean isFrameRegister(Term term) {
        return term.equals(Registers.SP) || term.equals(Registers.numbered(Registers.RBP));
    }
}
