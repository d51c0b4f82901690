package dev.dowse.linux.sys;

import java.util.List;
import java.util.Map;

/**
 * What an unwind table says of one address.
 *
 * @param frameAddress how to compute the stack pointer as it was before the call
 * @param registers by DWARF number, for those that the function has changed: where each one's former value is
 * @param isOutermost whether it says that there is no return address
 * @param isSignal whether the frame below was interrupted, and so is at an instruction and not after a call
 */
public record UnwindRow(
        List<DwarfLocation.Operation> frameAddress,
        Map<Integer, List<DwarfLocation.Operation>> registers,
        boolean isOutermost,
        boolean isSignal) {}
