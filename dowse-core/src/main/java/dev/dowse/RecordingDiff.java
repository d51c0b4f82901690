package dev.dowse;

import dev.dowse.event.Diff;
import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.event.stream.Account;
import dev.dowse.event.stream.EventSink;
import dev.dowse.output.ctf.Description;
import dev.dowse.output.records.RecordSink;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.stage.diff.Comparison;
import dev.dowse.stage.diff.Digest;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Reads two recordings for what both have, and compares them. */
final class RecordingDiff {
    private final Recording before;
    private final Recording after;
    private final List<Request> requests = new ArrayList<>();
    private final Account account = new Account();
    private final List<Event> remarks = new ArrayList<>();

    /** Throws {@link RequestException} if the recordings have nothing in common. */
    RecordingDiff(Recording before, Recording after) {
        this.before = before;
        this.after = after;
        if (bothHave(Description.Content.EVENTS)) {
            Request.Builder summary = Request.builder().summary(Request.Grouping.TOGETHER, false);
            requests.add((bothHave(Description.Content.STACKS) ? summary.userStacks() : summary).build());
        }
        boolean haveWaits = bothHave(Description.Content.OFF_CPU);
        boolean haveSamples = bothHave(Description.Content.ON_CPU);
        if (haveWaits || haveSamples) {
            Request.Builder profile = Request.builder().profile();
            requests.add((haveWaits == haveSamples ? profile : haveWaits ? profile.offCpu() : profile.onCpu()).build());
        }
        if (requests.isEmpty()) {
            throw new RequestException(
                    before.pieces().folder() + " and " + after.pieces().folder()
                            + " have nothing to compare: neither events, waits nor samples are in both; record both with the same options");
        }
    }

    private boolean bothHave(Description.Content content) {
        return before.pieces().description().has(content)
                && after.pieces().description().has(content);
    }

    private Digest digest(Recording recording) throws IOException, InterruptedException {
        Digest digest = new Digest();
        for (Request request : requests) {
            boolean isFirst = request.equals(requests.getFirst());
            Totals totals = recording.run(
                    request,
                    new RecordSink(digest.andThen(event -> {
                        // Each reading meets the same losses.
                        if (isFirst && event instanceof Event.Lost) {
                            remarks.add(event);
                        }
                    })),
                    true);
            account.add(isFirst ? totals : new Totals(totals.delivered(), 0, 0));
        }
        return digest;
    }

    Diff diff() throws IOException, InterruptedException {
        return new Comparison(digest(before), digest(after)).diff();
    }

    Totals writeTo(Output output) throws IOException, InterruptedException {
        Diff diff = diff();
        EventSink sink = output.open();
        sink.start(after.pieces().description().start());
        for (Event remark : remarks) {
            sink.event(remark);
        }
        sink.event(diff);
        sink.end(account.totals());
        return account.totals();
    }
}
