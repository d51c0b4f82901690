package dev.dowse.capture;

import dev.dowse.abi.Abi;
import dev.dowse.linux.sys.OwnCode;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.linux.sys.Uprobe;
import java.util.HexFormat;
import java.util.List;

/** Measures what one hit costs on this machine, by probing a loop of dowse's own. */
final class CostTrial {
    /** push %rax, which the kernel emulates; pop %rax; dec %edi, which it steps; jnz to the start; ret. */
    private static final byte[] LOOP = HexFormat.of().parseHex("5058ffcf75fac3");

    private static final int STEPPED_AT = 2;
    private static final int ROUNDS = 50;

    private CostTrial() {}

    /**
     * Its breakpoints stay to the end, since removing one would wait for any thread that is paused. Where such code is
     * forbidden, the cost stays unknown.
     */
    static void run(Breakpoints breakpoints) {
        long binding = (long) Abi.BINDING_TRIAL << Integer.SIZE;
        try (OwnCode code = new OwnCode(LOOP)) {
            breakpoints.inOwnProcess(
                    code.path(), List.of(new Uprobe(0, 0, binding), new Uprobe(STEPPED_AT, 0, binding | 1)));
            code.run(ROUNDS);

        } catch (SystemException e) {
            // Durations are then shown without an estimate.
        }
    }
}
