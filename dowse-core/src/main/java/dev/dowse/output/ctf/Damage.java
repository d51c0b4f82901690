package dev.dowse.output.ctf;

import java.io.IOException;

/** A recording's bytes are not what dowse writes. */
final class Damage extends IOException {
    private static final long serialVersionUID = 1;

    Damage(String what) {
        super(what);
    }

    static void unless(boolean holds, String what) throws Damage {
        if (!holds) {
            throw new Damage(what);
        }
    }
}
