package dev.dowse.stage.chain;

import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.event.stream.Account;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Mode;
import dev.dowse.request.Request;
import dev.dowse.request.Selection;
import dev.dowse.stage.Feed;
import dev.dowse.stage.Stage;
import dev.dowse.stage.Tap;
import dev.dowse.stage.between.Joiner;
import dev.dowse.stage.leaks.LeakFinder;
import dev.dowse.stage.locks.Contention;
import dev.dowse.stage.nest.Braces;
import dev.dowse.stage.profile.ProfileSum;
import dev.dowse.stage.profile.Profiler;
import dev.dowse.stage.profile.Stalls;
import dev.dowse.stage.requests.InsideRequests;
import dev.dowse.stage.requests.RequestFilter;
import dev.dowse.stage.select.Selector;
import dev.dowse.stage.summary.Summariser;
import dev.dowse.stage.threads.Dumper;
import dev.dowse.stage.top.Overviewer;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The stages that a request needs, in a row: select or join, choose requests, count, summarise, analyse, profile, tap, hide, nest. A live trace and a
 * recording differ only in their {@link Feed}.
 */
public final class Chain {
    private final Account account = new Account();
    private final long maxEvents;
    private final boolean totalsAreCounts;
    private final EventSink head;
    private @Nullable Selector selector;
    private final RequestFilter requests;
    private @Nullable InsideRequests inside;
    private @Nullable Joiner joiner;
    private @Nullable LeakFinder leakFinder;
    private @Nullable Summariser summariser;

    /**
     * Builds the row from the output backwards.
     *
     * @param showsProcesses asks for forks, execs, exits and signals even with a summary or a profile alone
     */
    public Chain(Request request, Feed feed, EventSink output, boolean showsProcesses) {
        this(request, feed, output, showsProcesses, Optional.empty());
    }

    public Chain(Request request, Feed feed, EventSink output, boolean showsProcesses, Optional<Tap> tap) {
        Mode mode = request.mode();
        this.maxEvents = mode.maxEvents();
        this.totalsAreCounts = !mode.deliversEvents() && (feed.isLive() || mode instanceof Mode.Summary);
        EventSink next = output;
        Profiler profiler = null;
        if (mode.nests()) {
            next = new Braces(feed, next);
        }
        if (mode instanceof Mode.Profile || mode instanceof Mode.Analysis) {
            next = new LossSums(next);
        }
        if (!mode.deliversEvents() && !(mode instanceof Mode.Analysis)) {
            next = new Hider(showsProcesses, next);
        }
        if (tap.isPresent()) {
            next = tap.get().open(feed, this::totals, next);
        }
        if (mode instanceof Mode.Profile profile && feed.givesProfiles()) {
            next = new ProfileSum(profile.focus(), next);
        } else if (mode instanceof Mode.Profile profile) {
            next = profiler = new Profiler(longWait(request, feed), profile, feed, next);
        }
        if (mode instanceof Mode.Analysis analysis) {
            next = switch (analysis) {
                case Mode.Threads _ -> new Dumper(feed, next);
                case Mode.Top _ -> new Overviewer(feed, next);
                case Mode.Leaks leaks -> {
                    leakFinder = new LeakFinder(leaks, feed, next);
                    yield leakFinder;
                }
                case Mode.Locks _ -> new Contention(feed, next);
            };
        }
        if (profiler != null && mode.stalls().isPresent()) {
            next = new Stalls(mode.stalls().get(), profiler, feed, next);
        }
        if (mode.summary().isPresent()) {
            next = summariser =
                    new Summariser(mode.summary().get(), request.details().takesStacks(), tap.isPresent(), feed, next);
        }
        Selection selection = request.selection();
        next = requests = new RequestFilter(
                request,
                selection.events().isEmpty() ? List.of(EventSpec.Requests.ALL) : selection.requests(),
                feed.isLive(),
                new Tallier(next));
        if (!selection.insideRequests().isEmpty() && feed.openRequests().isPresent()) {
            next = inside = new InsideRequests(request, feed.openRequests().get(), next);
        }
        if (!feed.isLive()) {
            next = selector = new Selector(request, feed, next);
        } else if (!request.selection().betweens().isEmpty()) {
            next = joiner = new Joiner(request.selection(), next);
        }
        this.head = next;
    }

    /** The duration from which a wait is shown beside a profile. */
    private static long longWait(Request request, Feed feed) {
        return request.time()
                .longWaits()
                .map(least -> feed.isLive() ? least.toNanos() : Selector.longWait(request))
                .orElse(Long.MAX_VALUE);
    }

    /** Ends what the stages hold open, once the last span has been fed. Call it ahead of the last summary. */
    public void stop(long nanos) throws IOException {
        if (joiner != null) {
            joiner.stop(nanos);
        }
        if (inside != null) {
            inside.stop();
        }
    }

    /** Changes which requests are events. */
    public void selectRequests(List<EventSpec.Requests> wanted) {
        requests.select(wanted);
    }

    /** The first stage, which the feed gives everything to. */
    public EventSink head() {
        return head;
    }

    public Optional<LeakFinder> leakFinder() {
        return Optional.ofNullable(leakFinder);
    }

    public Optional<Summariser> summariser() {
        return Optional.ofNullable(summariser);
    }

    /** The selector's notices, once every event has been fed. */
    public List<String> notices() {
        return selector == null ? List.of() : selector.notices();
    }

    public boolean hasAllWanted() {
        return account.delivered() >= maxEvents;
    }

    /** The totals so far. With a summary alone, the events that it has counted stand for the delivered events. */
    public Totals totals() {
        Totals shown = account.totals();
        return summariser == null || !totalsAreCounts
                ? shown
                : new Totals(summariser.count(), shown.lost(), shown.gaps());
    }

    /** Counts what has been selected. */
    private final class Tallier extends Stage {
        Tallier(EventSink next) {
            super(next);
        }

        @Override
        public void span(SpanView span) throws IOException {
            account.add(span);
            next.span(span);
        }

        @Override
        public void event(Event event) throws IOException {
            account.add(event);
            next.event(event);
        }
    }
}
