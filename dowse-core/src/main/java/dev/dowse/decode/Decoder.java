package dev.dowse.decode;

import dev.dowse.abi.Abi;
import dev.dowse.capture.Capture;
import dev.dowse.capture.rings.Batch;
import dev.dowse.capture.rings.Delivery;
import dev.dowse.decode.connection.Connections;
import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.event.stream.EventSink;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.Plan;
import dev.dowse.plan.Probe;
import dev.dowse.plan.RequestEvents;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Request;
import dev.dowse.stage.Inspector;
import dev.dowse.stage.Tap;
import dev.dowse.stage.chain.Chain;
import dev.dowse.wording.Setting;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Runs a capture to its end, on the calling thread, and feeds its events to the stages. */
public final class Decoder {
    private final Request request;
    private final Capture capture;
    private final EventSink sink;
    private final Chain chain;
    private final LossCounter losses = new LossCounter();
    private final Optional<SummaryCells> summaryCells;
    private final Optional<Holdings> holdings;
    private final Records records;
    private final Reaper reaper;
    private final Connections connections;
    private final boolean leavesChildrenOut;
    private boolean readsRequests;

    /** {@code showsProcesses} asks for forks, execs and exits even with a summary alone. */
    public Decoder(Plan plan, Capture capture, EventSink output, boolean showsProcesses, Optional<Tap> tap) {
        this.request = plan.request();
        this.capture = capture;
        this.connections =
                new Connections(request.details().payloads(), RequestEvents.probesTls(request), capture::dismiss);
        this.leavesChildrenOut =
                plan.scope().isMarked() && !plan.scope().listed().takesDescendants();
        this.readsRequests = plan.readsSockets();
        if (request.targeting().target().isPresent()) {
            connections.joinedAt(capture.startNanos());
        }
        LiveFeed feed =
                new LiveFeed(capture, plan.summarisesInKernel(), this::inspector, Optional.of(connections.open()));
        this.chain = new Chain(request, feed, output, showsProcesses, tap);
        chain.selectRequests(plan.requests());
        this.sink = chain.head();
        this.records = new Records(plan, capture, sink, this::report, connections);
        this.summaryCells = chain.summariser().map(summariser -> new SummaryCells(plan, records.known, summariser));
        this.holdings = chain.leakFinder().map(Holdings::new);
        holdings.ifPresent(held -> records.identified = held::stack);
        this.reaper = new Reaper(records::giveUp);
    }

    /** Runs the capture of a plan that has a script, and gives the script's records to {@code script}. */
    public Totals run(ScriptRecords script) throws IOException, InterruptedException {
        records.sendActionsTo(script);
        return run();
    }

    public Totals run() throws IOException, InterruptedException {
        try (records) {
            long began = capture.startNanos();
            Instant wallTime = Instant.now().minusNanos(capture.now() - began);
            sink.start(new EventSink.Start(
                    began, wallTime, request.selection().syscallPeriod().toNanos()));
            while (accept(next())) {
                if (chain.hasAllWanted()) {
                    capture.stop();
                }
            }
            stop();
            for (Event.Notice hint : records.hints.atEnd()) {
                sink.event(hint);
            }
            if (!request.selection().requests().isEmpty()
                    && !connections.hasSeenBytes()
                    && request.targeting().target().isPresent()) {
                sink.event(new Event.Notice("the target has read and written no socket, so it had no requests"
                        + (leavesChildrenOut
                                ? "; if its children do the work, as nginx's do, add " + Setting.FOLLOW
                                : "")));
            }
            sink.end(totals());
        }
        return totals();
    }

    /** Ends what is still open. It comes ahead of the last summary, and does nothing the second time. */
    private void stop() throws IOException {
        if (!chain.hasAllWanted()) {
            records.showAll(connections.stop(capture.stopNanos()));
        }
        chain.stop(capture.stopNanos());
    }

    private void select(List<EventSpec.Requests> wanted) throws IOException {
        if (wanted.isEmpty()) {
            records.showAll(connections.stop(capture.clock()));
        } else if (!readsRequests) {
            connections.joinedAt(capture.clock());
        }
        readsRequests = !wanted.isEmpty();
        chain.selectRequests(wanted);
    }

    private Inspector inspector() {
        return records.inspector();
    }

    /** The totals so far. */
    public Totals totals() {
        return chain.totals();
    }

    private Delivery next() throws IOException, InterruptedException {
        if (!capture.hasDelivery()) {
            sink.flush();
        }
        return capture.take();
    }

    /** Decodes one delivery. Returns false after the last. */
    private boolean accept(Delivery delivery) throws IOException {
        switch (delivery) {
            case Batch batch -> {
                for (int frame = 0; frame < batch.size() && !chain.hasAllWanted(); frame = batch.next(frame)) {
                    accept(batch, frame);
                }
                capture.recycle(batch);
                if (reaper.wantsToLook(capture.clock())) {
                    reaper.look(records.threadIds(), this::settledUntil);
                }
            }
            case Delivery.MissedMappings _ -> records.forgetMappings();
            case Delivery.Ready(Event.Lost loss) -> report(loss);
            case Delivery.Ready(Event event) -> sink.event(event);
            case Delivery.Cells cells -> {
                cells.cells().stream()
                        .filter(cell -> cell.type() != Abi.RECORD_SYSCALL && cell.type() != Abi.RECORD_FAULT)
                        .forEach(cell -> records.hints.noteHit(cell.id()));
                // The last cells are collected a while after tracing has stopped.
                long until = Math.min(cells.untilNanos() + capture.clockOffset(), capture.stopNanos());
                if (cells.last()) {
                    stop();
                }
                summaryCells.orElseThrow().add(cells, until);
            }
            case Delivery.Holdings held ->
                holdings.orElseThrow()
                        .add(held, Math.min(held.untilNanos() + capture.clockOffset(), capture.stopNanos()));
            case Delivery.Added(Plan added, Optional<String> name) -> records.add(added, name);
            case Delivery.Extended(int layer, int first, List<Probe> probes) ->
                records.known.extend(layer, first, probes);
            case Delivery.Removed(Plan removed) -> records.remove(removed);
            case Delivery.Requests(List<EventSpec.Requests> wanted) -> select(wanted);
            case Delivery.Errand(Delivery.Work work) -> {
                sink.flush();
                work.run();
            }
            case Delivery.End end -> {
                Throwable failure = end.failure();
                if (failure != null) {
                    sink.flush();
                    throw new SystemException("tracing broke off: " + failure.getMessage(), failure);
                }
                return false;
            }
        }
        return true;
    }

    private void accept(Batch batch, int frame) throws IOException {
        ByteBuffer data = batch.data();
        int at = frame + Batch.FRAME;
        int length = batch.length(frame);
        if (length == 0) {
            return;
        }
        int lossCount = data.getInt(at + Abi.Header.LOST);
        if (losses.isBehind(lossCount)) {
            for (Event.Lost loss : losses.catchUp(lossCount, batch)) {
                report(loss);
            }
        }
        // A wake record has only the count of losses.
        if (data.get(at + Abi.Header.TYPE) != Abi.RECORD_WAKE) {
            reaper.pass(data.getInt(at + Abi.Header.TID), data.getLong(at + Abi.Header.TIME));
            records.accept(data, at, length);
        }
    }

    /** Once tracing has stopped, a last sweep speaks for threads that have ended since. */
    private long settledUntil() {
        long now = capture.clock();
        return now < capture.stopNanos() ? now : Long.MAX_VALUE;
    }

    private void report(Event.Lost loss) throws IOException {
        reaper.noteLoss();
        holdings.ifPresent(held -> held.noteLoss(loss, capture.clock()));
        sink.event(loss);
        if (loss.count().isEmpty()) {
            records.showAll(connections.mayHaveMissed(capture.clock()));
        }
    }
}
