package dev.dowse.cli.top;

import dev.dowse.event.Overview;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What the live view shows, and what the keys do to that. It knows no terminal. */
final class ViewState {
    /** The keys that are no characters. */
    enum Key {
        UP,
        DOWN,
        PAGE_UP,
        PAGE_DOWN,
        NEXT_TABLE,
        PREVIOUS_TABLE,
        ENTER,
        ESCAPE,
        BACKSPACE
    }

    private static final int PAGE = 10;

    private static final List<Comparator<Overview.Row>> ORDERS = List.of(
            Comparator.comparingLong(row -> -row.count()),
            Comparator.comparingLong(row -> -row.nanos()),
            Comparator.comparingLong(row -> -row.otherNanos()),
            Comparator.comparing(Overview.Row::name));

    Overview.Table table = Overview.Table.THREADS;
    int sortColumn = 1;
    String filter = "";
    boolean isTyping;
    boolean isPaused;
    boolean hasQuit;

    /** The first line that is shown of the opened row's stacks. */
    int scroll;

    @Nullable
    Overview shown;

    /** The row whose stacks are shown. It stays as it was, so that they can be read. */
    Overview.@Nullable Row opened;

    /** The name of the row that the cursor is on, which it follows from one interval to the next. */
    private @Nullable String chosen;

    void offer(Overview latest) {
        if (!isPaused && opened == null) {
            shown = latest;
        }
    }

    List<Overview.Row> rows() {
        String wanted = filter.toLowerCase(Locale.ROOT);
        return (shown == null ? List.<Overview.Row>of() : shown.rows(table))
                .stream()
                        .filter(row -> row.name().toLowerCase(Locale.ROOT).contains(wanted))
                        .sorted(ORDERS.get(sortColumn))
                        .toList();
    }

    int cursorIn(List<Overview.Row> rows) {
        return Math.max(0, rows.stream().map(Overview.Row::name).toList().indexOf(String.valueOf(chosen)));
    }

    void press(Key key) {
        switch (key) {
            case UP -> move(-1);
            case DOWN -> move(1);
            case PAGE_UP -> move(-PAGE);
            case PAGE_DOWN -> move(PAGE);
            case NEXT_TABLE -> choose(List.of(Overview.Table.values()).indexOf(table) + 1);
            case PREVIOUS_TABLE -> choose(List.of(Overview.Table.values()).indexOf(table) - 1);
            case ENTER -> enter();
            case ESCAPE -> {
                filter = opened == null ? "" : filter;
                isTyping = false;
                opened = null;
            }
            case BACKSPACE ->
                filter = isTyping && !filter.isEmpty()
                        ? filter.substring(0, filter.offsetByCodePoints(filter.length(), -1))
                        : filter;
        }
    }

    void type(String character) {
        if (isTyping) {
            filter += character;
            return;
        }
        switch (character) {
            case "q" -> hasQuit = true;
            case "s" -> sortColumn = (sortColumn + 1) % ORDERS.size();
            case "/" -> isTyping = opened == null;
            case " ", "p" -> isPaused = !isPaused;
            case "k" -> move(-1);
            case "j" -> move(1);
            case "1", "2", "3", "4", "5" -> choose(Integer.parseInt(character) - 1);
            default -> {}
        }
    }

    private void enter() {
        List<Overview.Row> rows = rows();
        if (!isTyping) {
            opened = opened != null || rows.isEmpty() ? null : rows.get(cursorIn(rows));
            scroll = 0;
        }
        isTyping = false;
    }

    private void move(int by) {
        List<Overview.Row> rows = rows();
        if (opened != null) {
            scroll = Math.max(0, scroll + by);
        } else if (!rows.isEmpty()) {
            chosen = rows.get(Math.clamp(cursorIn(rows) + (long) by, 0, rows.size() - 1))
                    .name();
        }
    }

    private void choose(int index) {
        Overview.Table[] tables = Overview.Table.values();
        table = tables[Math.floorMod(index, tables.length)];
        opened = null;
        chosen = null;
    }
}
