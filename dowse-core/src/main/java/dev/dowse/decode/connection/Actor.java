package dev.dowse.decode.connection;

import dev.dowse.event.Origin;

/** A goroutine, or else a thread: what does one thing at a time. */
record Actor(int pid, long id) {
    static Actor of(int pid, int tid, long goroutine) {
        return new Actor(pid, goroutine == 0 ? tid : -goroutine);
    }

    static Actor of(Origin origin) {
        return of(origin.pid(), origin.tid(), origin.goroutine().orElse(0));
    }

    boolean isThread() {
        return id > 0;
    }
}
