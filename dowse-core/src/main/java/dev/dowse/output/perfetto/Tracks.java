package dev.dowse.output.perfetto;

import dev.dowse.output.ProtoMessage;
import dev.dowse.output.SpanEnds;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/**
 * A track for each thread, and further ones below it for slices that overlap its own. Each is described at its first
 * use.
 */
final class Tracks {
    /** The track for what concerns the whole trace. */
    static final long OWN = 1;

    /** A thread that was forgotten is described again if it comes again. */
    private static final int MOST_THREADS = 4096;

    private static final int MOST_LANES = 1 << 7;

    /** Linux has no larger pid or tid. A track's uuid is made of both, and of its lane. */
    private static final int ID_BITS = 23;

    /** Where a slice goes, and the start to write for it. */
    record Place(long track, long start) {}

    /** The tracks of one thread. */
    final class OfThread {
        final SpanEnds ends = new SpanEnds();
        private final int pid;
        private final int tid;
        private final long uuid;
        private final List<Lane> lanes = new ArrayList<>(List.of(new Lane()));
        private @Nullable String comm;

        private OfThread(int pid, int tid) {
            this.pid = pid;
            this.tid = tid;
            this.uuid = Tracks.uuid(pid, tid);
        }

        /** Names the process, as late as can be, since Perfetto keeps a process's first name, and exec changes it. */
        private void nameProcess() {
            if (tid == pid && comm != null) {
                describe(Tracks.uuid(pid, 0))
                        .begin(Schema.TRACK_PROCESS)
                        .number(Schema.PROCESS_PID, pid)
                        .text(Schema.PROCESS_NAME, comm)
                        .end()
                        .end()
                        .end();
            }
        }

        long uuid() {
            return uuid;
        }

        /** Finds a track for a slice; null if the slice overlaps something on every track that a thread can have. */
        @Nullable
        Place place(long start, long end) {
            for (int lane = 0; lane < MOST_LANES; lane++) {
                if (lane == lanes.size()) {
                    lanes.add(new Lane());
                    describe(uuid + lane)
                            .number(Schema.TRACK_PARENT, uuid)
                            .text(Schema.TRACK_NAME, comm + ", overlapping")
                            .end()
                            .end();
                }
                long from = lanes.get(lane).take(start, end);
                if (from != Lane.REFUSED) {
                    return new Place(uuid + lane, from);
                }
            }
            return null;
        }

        /**
         * Nothing of a thread begins or ends while it waits, so a wait fits even if it comes after the call around it.
         */
        @Nullable
        Place placeWait(long start, long end) {
            return lanes.getFirst().isPast(end) ? new Place(uuid, start) : place(start, end);
        }
    }

    private final Packets packets;
    private final SequencedMap<Long, OfThread> threads = new LinkedHashMap<>(16, 0.75f, true);

    Tracks(Packets packets) {
        this.packets = packets;
    }

    void describeOwn() {
        describe(OWN).text(Schema.TRACK_NAME, "dowse").end().end();
    }

    OfThread of(int pid, int tid, String comm) {
        OfThread thread = threads.computeIfAbsent(uuid(pid, tid), _ -> new OfThread(pid, tid));
        if (threads.size() > MOST_THREADS) {
            threads.pollFirstEntry().getValue().nameProcess();
        }
        if (!comm.equals(thread.comm)) {
            thread.comm = comm;
            describe(thread.uuid)
                    .begin(Schema.TRACK_THREAD)
                    .number(Schema.THREAD_PID, pid)
                    .number(Schema.THREAD_TID, tid)
                    .text(Schema.THREAD_NAME, comm)
                    .end()
                    .end()
                    .end();
        }
        return thread;
    }

    void nameProcesses() {
        threads.values().forEach(OfThread::nameProcess);
    }

    private static long uuid(int pid, int tid) {
        return ((pid + 1L) << ID_BITS | tid) * MOST_LANES;
    }

    private ProtoMessage describe(long uuid) {
        return packets.definition().begin(Schema.PACKET_TRACK_DESCRIPTOR).number(Schema.TRACK_UUID, uuid);
    }
}
