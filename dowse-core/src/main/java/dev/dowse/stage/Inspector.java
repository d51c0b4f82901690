package dev.dowse.stage;

import dev.dowse.event.Event;
import dev.dowse.event.ThreadDump;
import dev.dowse.event.Wait;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Looks into a target for what its events do not say. A recording has no target, and then nothing is known. */
public interface Inspector {
    Inspector NONE = new Inspector() {};

    /** How long a thread's last wait had lasted at least when tracing began. Ask only once tracing has stopped. */
    default long waitedEarlier(int tid) {
        return 0;
    }

    /**
     * Whom the threads were waiting for as tracing stopped, by their ids: the holder of a lock, or a thread that is being
     * joined. Those are left out for which that is not certain.
     *
     * @param waits those that the end of tracing has cut, or that had only timed out by then
     */
    default Map<Integer, Integer> owners(Collection<Event.OffCpu> waits) {
        return Map.of();
    }

    /** The goroutines that are on no thread, if the code at an address of a process is Go's. */
    default List<ThreadDump.Goroutine> goroutines(int pid, long code) {
        return List.of();
    }

    /** What each descriptor of a process refers to now; empty if the process has ended, or is ending. */
    default Optional<Map<Integer, String>> descriptors(int pid) {
        return Optional.empty();
    }

    default Optional<Wait.Variable> variableAt(int pid, long address) {
        return Optional.empty();
    }
}
