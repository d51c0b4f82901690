package dev.dowse.output.html;

import dev.dowse.event.Category;
import dev.dowse.output.SpanEnds;
import java.io.IOException;
import java.util.Comparator;
import java.util.PriorityQueue;

/** Chooses the events that the page's timeline has: the first, as many as a browser takes well, then the longest. */
final class Timeline {
    private static final int MOST_FIRST = 500_000;
    private static final int MOST_PAGE_BYTES = 96 << 20;
    private static final int MOST_LONGEST = 10_000;
    private static final int MOST_CHARACTERS = 2000;
    private static final int MOST_LOSSES = 1000;

    /**
     * One bar or tick. Its thread, name, object and stacks are numbers of the {@link Dictionary}.
     *
     * @param timed whether {@code end} was measured
     */
    record Item(
            int thread,
            Category category,
            int name,
            int object,
            long start,
            long end,
            boolean timed,
            boolean failed,
            String arguments,
            String outcome,
            int stack,
            int waker,
            int wakerStack) {

        long nanos() {
            return lengthOf(start, end);
        }
    }

    private final PageWriter page;
    private final Dictionary dictionary;
    private final PriorityQueue<Item> longest = new PriorityQueue<>(Comparator.comparingLong(Item::nanos));
    private long began;
    private long latest;
    private long offered;
    private long first;
    private long wholeUntil;
    private int losses;

    Timeline(PageWriter page, Dictionary dictionary) {
        this.page = page;
        this.dictionary = dictionary;
    }

    void start(long nanos) {
        began = latest = wholeUntil = nanos;
    }

    void reached(long nanos) {
        latest = Math.max(latest, nanos);
    }

    private static long lengthOf(long start, long end) {
        return end == SpanEnds.NEVER ? Long.MAX_VALUE : end - start;
    }

    /** Counts an event. If this is true, its item is to be {@linkplain #add added} next. */
    boolean offer(long start, long end) {

        if (offered++ == first && first < MOST_FIRST && page.size() < MOST_PAGE_BYTES) {
            first++;
            wholeUntil = latest;
            return true;
        }
        return longest.size() < MOST_LONGEST
                || lengthOf(start, end) > longest.element().nanos();
    }

    void add(Item item) throws IOException {
        if (offered == first) {
            write(item);
        } else if (longest.add(item) && longest.size() > MOST_LONGEST) {
            longest.remove();
        }
    }

    /** Keeps one event from taking the room of thousands. */
    static String bounded(String text) {
        return text.length() <= MOST_CHARACTERS
                ? text
                : text.substring(0, text.offsetByCodePoints(MOST_CHARACTERS, -1)) + " [cut for this page]";
    }

    void lost() throws IOException {
        if (losses < MOST_LOSSES) {
            losses++;
            page.record("loss", latest - began);
        }
    }

    private void write(Item item) throws IOException {
        page.record(
                "event",
                item.thread(),
                item.category().label(),
                item.name(),
                item.object(),
                item.start() - began,
                item.end() == SpanEnds.NEVER ? null : item.nanos(),
                item.timed(),
                item.failed(),
                item.arguments(),
                item.outcome(),
                dictionary.listed(item.stack()),
                item.waker(),
                dictionary.listed(item.wakerStack()));
    }

    void end() throws IOException {
        for (Item item : longest) {
            write(item);
        }
        page.record("extent", latest - began, offered, first, wholeUntil - began);
    }
}
