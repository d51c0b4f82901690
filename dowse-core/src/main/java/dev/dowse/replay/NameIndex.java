package dev.dowse.replay;

import dev.dowse.event.Event;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Notes which processes have a thread of each name. */
final class NameIndex implements EventSink {
    final Map<String, Set<Integer>> processes = new HashMap<>();

    private void note(String comm, int pid) {
        processes.computeIfAbsent(comm, _ -> new HashSet<>()).add(pid);
    }

    @Override
    public void span(SpanView span) {
        note(span.comm().text(), span.pid());
    }

    @Override
    public void event(Event event) {
        if (event instanceof Event.Profile profile) {
            profile.threads().forEach(thread -> note(thread.comm(), thread.pid()));
        } else if (event instanceof Event.Described described) {
            note(described.origin().comm(), described.origin().pid());
        }
    }
}
