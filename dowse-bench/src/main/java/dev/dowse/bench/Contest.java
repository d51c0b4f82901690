package dev.dowse.bench;

import java.util.List;

/**
 * Some work, and those who trace it. The first is dowse, which the others are compared with.
 *
 * @param loop a command that does the work $COUNT times, and writes to the file "elapsed" how long that took
 */
record Contest(String name, String loop, long count, List<Contender> contenders) {
    static final String REDIS = "$ROOT/scripts/lib/bench-server redis $COUNT elapsed";
    static final String MEMCACHED = "$ROOT/scripts/lib/bench-server memcached $COUNT elapsed";

    Contest {
        contenders = contenders.stream().flatMap(Contender::withNewer).toList();
    }

    Contest(String name, String loop, long count, Contender... contenders) {
        this(name, loop, count, List.of(contenders));
    }

    /** One of loops.c. */
    static String loop(String kind) {
        return "$PROGRAM " + kind + " $COUNT elapsed";
    }
}
