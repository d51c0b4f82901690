package dev.dowse.output.ctf;

import java.util.Arrays;

/** What a piece's last packet, which is empty, says of why there is no more. */
enum Ending {
    /** No ending, which is what every packet but the last has. */
    NONE(0),
    STOPPED(1),
    ROTATED(2),
    SIZE_LIMIT(3);

    final int code;

    Ending(int code) {
        this.code = code;
    }

    /** The ending with a code. A reason that a later release has added is still an end in good order. */
    static Ending of(int code) {
        return Arrays.stream(values())
                .filter(each -> each.code == code)
                .findFirst()
                .orElse(STOPPED);
    }
}
