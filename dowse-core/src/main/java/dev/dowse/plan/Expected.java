package dev.dowse.plan;

import dev.dowse.abi.Abi;
import dev.dowse.request.EventSpec;

/**
 * What the BPF programs have to be ready for, when probes can come to be placed in files that are not known yet. Their
 * settings are fixed as they load.
 *
 * @param events whether any such probe is an event of its own, and not one of those for TLS
 * @param calls whether any waits for a return
 * @param shownCalls whether any of those is reported as an event
 * @param keptData the room for an open call's items, where no file is at hand to show how much they take
 */
public record Expected(boolean events, boolean tls, boolean calls, boolean shownCalls, int keptData) {
    static final Expected NOTHING = new Expected(false, false, false, false, 0);

    /** Enough for the three values of a call of TLS. */
    private static final int FOR_TLS = 64;

    /** Enough for a few parameters with a text among them. */
    private static final int FOR_UNSEEN = 1024;

    Expected and(EventSpec.Probe spec, boolean isUnseen) {
        boolean isTls = TlsProbes.roleOf(spec) != Abi.TLS_NONE;
        boolean returns = spec.kind().returns();
        return new Expected(
                events || !isTls,
                tls || isTls,
                calls || returns,
                shownCalls || (returns && !isTls && spec.kind() != EventSpec.Probe.Kind.INSIDE),
                Math.max(keptData, !returns ? 0 : isUnseen && !isTls ? FOR_UNSEEN : FOR_TLS));
    }

    public boolean isAny() {
        return events || tls;
    }
}
