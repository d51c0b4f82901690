package dev.dowse.binary.dwarf;

import dev.dowse.arch.Architecture;
import dev.dowse.arch.FrameRule;
import dev.dowse.binary.elf.ObjectFile;
import dev.dowse.language.expr.Term;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Converts the rows of unwind tables to frame rules. */
public final class UnwindTables {
    private static final Term NOT_IN_TABLES = new Term.Missing("an unwind table cannot refer to this");

    private static final LocationMachine.Context CONTEXT = new LocationMachine.Context() {
        @Override
        public Term register(long number) {
            return Architecture.HOST.register(number);
        }

        @Override
        public Term frameBase() {
            return NOT_IN_TABLES;
        }

        @Override
        public Term frameAddress() {
            return FrameRule.FRAME;
        }

        @Override
        public Term address(long address) {
            return NOT_IN_TABLES;
        }

        @Override
        public Term threadLocal(Term offset) {
            return NOT_IN_TABLES;
        }

        @Override
        public Term registerOnEntry(long number) {
            return NOT_IN_TABLES;
        }
    };

    private UnwindTables() {}

    /** The frame rule for an address; empty if no table covers it. */
    public static Optional<FrameRule> ruleAt(ObjectFile file, long address) {
        return file.unwindRow(address, true).map(row -> {
            Map<Integer, Term> registers = new HashMap<>();
            row.registers()
                    .forEach((number, where) -> registers.put(
                            number, LocationMachine.storage(where, CONTEXT).read(0, Long.BYTES)));
            return row.isOutermost()
                    ? FrameRule.OUTERMOST
                    : new FrameRule(
                            LocationMachine.value(row.frameAddress(), CONTEXT),
                            registers,
                            row.isSignal() ? FrameRule.Kind.SIGNAL : FrameRule.Kind.TABLE);
        });
    }
}
