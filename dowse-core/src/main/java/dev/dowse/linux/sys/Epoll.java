package dev.dowse.linux.sys;

import java.nio.ByteBuffer;

/** Sleeps until one of some descriptors is woken. One thread waits; any may call {@link #wake}. */
public final class Epoll implements AutoCloseable {
    private static final int READABLE_EDGE = 1 | 1 << 31;
    private static final int EVENTS = 16;

    private final Descriptor epoll = new Descriptor(Libc.C.check("create an epoll", "epoll_create1", Libc.CLOEXEC));
    private final Descriptor bell = new Descriptor(Libc.C.check("create an eventfd", "eventfd", 0, Libc.CLOEXEC));
    private final ByteBuffer events = Memory.allocate(EVENTS * HostAbi.EPOLL_EVENT_SIZE);

    public Epoll() {
        watch(bell.number());
    }

    /** Watches a descriptor. Only a wake-up counts: data that is merely waiting does not end a sleep. */
    public void watch(int descriptor) {
        ByteBuffer event = Memory.allocate(HostAbi.EPOLL_EVENT_SIZE).putInt(0, READABLE_EDGE);
        Libc.C.check("watch a descriptor", "epoll_ctl", epoll.number(), 1, descriptor, event);
    }

    public void await(int millis) {
        Libc.C.check("wait for events", "epoll_wait", epoll.number(), events, EVENTS, millis);
    }

    public void wake() {
        Libc.C.check("wake the reader", "eventfd_write", bell.number(), 1);
    }

    @Override
    public void close() {
        bell.close();
        epoll.close();
    }
}
