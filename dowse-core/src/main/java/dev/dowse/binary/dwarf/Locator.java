package dev.dowse.binary.dwarf;

import dev.dowse.arch.Architecture;
import dev.dowse.binary.elf.ObjectFile;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Term;
import dev.dowse.linux.sys.Die;
import dev.dowse.linux.sys.DwarfLocation;
import java.nio.ByteBuffer;
import java.util.List;

/** Finds where variables are at one spot. */
final class Locator implements LocationMachine.Context {
    private final ObjectFile file;
    private final Spot spot;
    private final Term bias;

    /** {@code bias} is what the loader has added to the file's addresses. */
    Locator(ObjectFile file, Spot spot, Term bias) {
        this.file = file;
        this.spot = spot;
        this.bias = bias;
    }

    Storage storage(Die variable) {
        if (!variable.has(Dw.AT_LOCATION) && variable.has(Dw.AT_CONST_VALUE)) {
            return variable.block(Dw.AT_CONST_VALUE)
                    .map(bytes -> Storage.of(ByteBuffer.wrap(bytes)))
                    .or(() -> variable.number(Dw.AT_CONST_VALUE).stream()
                            .mapToObj(value -> Storage.of(Term.of(value)))
                            .findFirst())
                    .orElse(Storage.missing(LocationMachine.OPTIMISED_OUT));
        }
        List<DwarfLocation> locations = variable.locations(Dw.AT_LOCATION);
        return (variable.tag() == Dw.TAG_PARAMETER ? spot.chooseFirst(locations) : spot.choose(locations))
                .map(location -> LocationMachine.storage(location.operations(), this))
                .orElse(Storage.missing(LocationMachine.OPTIMISED_OUT));
    }

    @Override
    public Term register(long number) {
        return Architecture.HOST.register(number);
    }

    @Override
    public Term frameBase() {
        return spot.instance()
                .flatMap(instance -> spot.choose(instance.outermost().die().locations(Dw.AT_FRAME_BASE)))
                .filter(base -> base.operations().stream().noneMatch(op -> op.code() == 0x91))
                .map(base -> LocationMachine.value(base.operations(), this))
                .orElse(new Term.Missing("its function's frame is not described"));
    }

    @Override
    public Term frameAddress() {
        if (spot.isEntry()) {
            return Boundary.SP.plus(Architecture.HOST.bytesPushedByCall());
        }
        List<DwarfLocation.Operation> rule = file.frameAddress(spot.address());
        return rule.isEmpty() || rule.stream().anyMatch(op -> op.code() == 0x9c || op.code() == 0x91)
                ? new Term.Missing("no unwind table describes its function's frame")
                : LocationMachine.value(rule, this);
    }

    @Override
    public Term address(long address) {
        if (address == 0 || address == -1) {
            return new Term.Missing("dropped by the linker");
        }
        return file.slotOf(address)
                .map(slot -> Term.load(bias.plus(slot), Long.BYTES))
                .orElse(bias.plus(address));
    }

    @Override
    public Term threadLocal(Term offset) {
        return file.elf()
                .threadLocalSize()
                .map(size -> Architecture.HOST.threadLocal(offset, size))
                .orElse(new Term.Missing("a library's thread-local variables cannot be found"));
    }

    @Override
    public Term registerOnEntry(long number) {
        Term register = register(number);
        if (spot.isEntry() || register instanceof Term.Missing) {
            return register;
        }
        Term frame = frameAddress().plus(-Architecture.HOST.bytesPushedByCall());
        return frame instanceof Term.Missing || spot.instance().isEmpty()
                ? new Term.Missing(LocationMachine.OPTIMISED_OUT)
                : new Term.Arrived(frame, (int) number);
    }
}
