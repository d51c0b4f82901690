package dev.dowse.capture.sources.patch;

import dev.dowse.abi.Abi;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.rings.StagedRing;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.Atomics;
import dev.dowse.plan.PatchPlan;
import dev.dowse.plan.Probe;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Makes records of what one process's agent reports, and does for its open calls what the BPF programs' sweeps do. */
final class AgentReader {
    private static final long REVIEW_NANOS = TimeUnit.MILLISECONDS.toNanos(40);
    private static final long PENDING_AFTER_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final List<Integer> LOSSES =
            List.of(Abi.LOSS_RING_FULL, Abi.LOSS_THREADS_FULL, Abi.LOSS_CALLS_FULL, Abi.LOSS_SUMMARY_FULL);

    /** A record has only the low half of the count of losses, so no more than this are told at once. */
    private static final long MOST_LOSSES = 1 << 28;

    final AgentCells cells;
    private final PatchPlan plan;
    private final BpfPrograms bpf;
    private final int pid;
    private final ByteBuffer area;
    private final StagedRing ring;
    private final Map<Integer, Probe> probes = new HashMap<>();
    private final ThreadRoster threads;
    private final SlotReader slots;
    private final AgentSpan span;
    private final int mostWaiting;
    private final Set<AgentSpan.Identity> announced = new HashSet<>();
    private long now = System.nanoTime();
    private long reviewed = now;
    private int lost;
    private boolean isDamaged;

    private interface CallVisitor {
        /** {@code span} holds the call, which is at an offset of the area and has its key at another. */
        void visit(Probe probe, int call, int keyAt, long key);
    }

    AgentReader(PatchPlan plan, BpfPrograms bpf, Task process, ByteBuffer area, AreaLayout layout, StagedRing ring) {
        this.plan = plan;
        this.bpf = bpf;
        this.pid = process.id();
        this.area = area;
        this.ring = ring;
        plan.probes().patched().forEach(file -> file.probes().forEach(probe -> probes.put(probe.index(), probe)));
        this.threads = new ThreadRoster(process);
        this.cells = new AgentCells(plan, probes, pid, area, layout, threads);
        this.slots = new SlotReader(area, layout, this::accept);
        this.mostWaiting = layout.slots() + Abi.PATCH_CALLS;
        this.span = new AgentSpan(layout);
    }

    void setActive(boolean isActive) {
        area.putLong(Abi.PatchArea.ACTIVE, isActive ? 1 : 0);
        VarHandle.fullFence();
    }

    void refill() {
        now = System.nanoTime();
        // A review adds records that take no room in the ring, so it waits while too many do.
        if (now - reviewed < REVIEW_NANOS || ring.count() > mostWaiting) {
            readRing();
            return;
        }
        // A thread is seen to have ended before the ring is read, so that its last records come before that end.
        Set<Integer> ended = threads.review();
        now = System.nanoTime();
        reviewed = now;
        readRing();
        forEachCall((probe, call, keyAt, key) -> {
            threads.nameOf(span.tid());
            if (ended.contains(span.tid()) && area.get(call + Abi.PatchCall.IS_ASIDE) == 0) {
                end(probe, call, keyAt, key, Abi.OUTCOME_THREAD_ENDED, now);
            } else {
                announce(probe, call);
            }
        });
        for (int tid : ended) {
            complete(ring.add(Abi.Life.BYTES), Abi.RECORD_THREAD_EXIT, tid, now);
            threads.forget(tid);
        }
    }

    private void readRing() {
        lost = (int) bpf.shared().getLong(Abi.Shared.LOST_TOTAL);
        slots.read(ring.count());
        for (int reason : LOSSES) {
            int at = Abi.PatchArea.LOST + reason * Long.BYTES;
            long count = Math.clamp(area.getLong(at), 0, MOST_LOSSES);
            if (count > 0) {
                Atomics.add(area, at, -count);
                bpf.shared().countLosses(reason, count);
            }
        }
    }

    private void accept(int at) {
        span.read(area, at);
        Probe probe = probes.get(span.probe());
        now = span.end() > now ? System.nanoTime() : now;
        if (probe != null && span.isSound() && span.end() <= now && isPossible(probe, span.outcome())) {
            stage(probe, span.outcome() != Abi.OUTCOME_ENTERED && wasAnnounced());
        } else if (!isDamaged) {
            isDamaged = true;
            bpf.gap("process " + pid + " has written over the memory that its patches report in");
        }
    }

    private boolean isPossible(Probe probe, int outcome) {
        return switch (outcome) {
            case Abi.OUTCOME_RETURNED, Abi.OUTCOME_INLINED -> plan.sendsEvents();
            case Abi.OUTCOME_ABANDONED, Abi.OUTCOME_THREAD_ENDED -> probe.opensCall();
            case Abi.OUTCOME_ENTERED, Abi.OUTCOME_DROPPED -> probe.opensCall() && plan.nests();
            default -> false;
        };
    }

    private boolean wasAnnounced() {
        return !announced.isEmpty() && announced.remove(span.identity());
    }

    private void stage(Probe probe, boolean wasAnnounced) {
        complete(
                span.addTo(ring, wasAnnounced ? Abi.SPAN_ANNOUNCED : 0),
                AreaLayout.typeOf(probe),
                span.tid(),
                span.end());
    }

    private void complete(ByteBuffer record, int type, int tid, long time) {
        int at = record.position();
        record.put(at + Abi.Header.TYPE, (byte) type)
                .putInt(at + Abi.Header.LOST, lost)
                .putLong(at + Abi.Header.TIME, time)
                .putInt(at + Abi.Header.PID, pid)
                .putInt(at + Abi.Header.TID, tid)
                .put(at + Abi.Header.COMM, threads.nameOf(tid));
    }

    private void forEachCall(CallVisitor visitor) {
        for (int i = 0; i < Abi.PATCH_CALLS; i++) {
            int keyAt = Abi.PatchArea.KEYS + i * Long.BYTES;
            long key = area.getLong(keyAt);
            if (key != 0 && key != Abi.PATCH_KEY_CLAIMED) {
                int call = Abi.PatchArea.CALLS + i * Abi.PatchCall.BYTES;
                VarHandle.acquireFence();
                span.read(area, call + Abi.PatchCall.SPAN);
                VarHandle.acquireFence();
                Probe probe = probes.get(span.probe());
                boolean isSameCall = area.getLong(keyAt) == key
                        && area.getLong(call + Abi.PatchCall.SPAN + Abi.PatchSpan.START) == span.start();
                if (isSameCall
                        && probe != null
                        && probe.opensCall()
                        && span.isSound()
                        && span.end() <= System.nanoTime()) {
                    visitor.visit(probe, call, keyAt, key);
                }
            }
        }
    }

    /** The call was open after the ring was read, so this comes before the record of its end. */
    private void announce(Probe probe, int call) {
        if (plan.sendsEvents()
                && now - span.start() >= Math.max(PENDING_AFTER_NANOS, plan.minDuration())
                && !probe.evaluation().filtersOnReturn()
                && !probe.evaluation().yieldsOnReturn()
                && area.get(call + Abi.PatchCall.IS_ASIDE) == 0
                && announced.size() < Abi.PATCH_CALLS
                && announced.add(span.identity())) {
            span.end(Abi.OUTCOME_PENDING, now);
            stage(probe, false);
        }
    }

    private void end(Probe probe, int call, int keyAt, long key, int outcome, long time) {
        boolean isAside = area.get(call + Abi.PatchCall.IS_ASIDE) != 0;
        if (!Atomics.clearIf(area, keyAt, key)) {
            return;
        }
        boolean isWanted =
                !probe.evaluation().filtersOnReturn() && Math.max(0, time - span.start()) >= plan.minDuration();
        if (isWanted && plan.summarises() && !cells.addUnfinished(probe, span.tid())) {
            bpf.shared().countLosses(Abi.LOSS_SUMMARY_FULL, 1);
        }
        if (isWanted ? plan.sendsEvents() : plan.nests()) {
            span.end(!isWanted ? Abi.OUTCOME_DROPPED : isAside ? Abi.OUTCOME_ABANDONED : outcome, time);
            stage(probe, wasAnnounced());
        }
    }

    /** Reports all that is left, once no thread runs the agent any more. */
    void finish(int outcome, long time) {
        bpf.shared().countLosses(Abi.LOSS_RING_FULL, slots.finish());
        readRing();
        forEachCall((probe, call, keyAt, key) -> end(probe, call, keyAt, key, outcome, time));
        bpf.shared().add(Abi.Shared.UNDECIDED, Math.max(0, Atomics.take(area, Abi.PatchArea.UNDECIDED)));
    }
}
