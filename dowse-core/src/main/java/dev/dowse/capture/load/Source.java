package dev.dowse.capture.load;

import dev.dowse.linux.sys.BpfObject;

/** One kind of event: the programs that it needs, and how they are attached. */
public interface Source {
    /** Enables its programs and sizes its maps. */
    void prepare(BpfObject object);

    /** Nothing is reported until every source has been attached. */
    void attach(BpfPrograms bpf);

    /** Everything is attached, and tracing is about to be switched on. */
    default void starting(BpfPrograms bpf) {}

    /** Tracing has just been switched on. */
    default void started(BpfPrograms bpf) {}

    /** Tracing is off and the rings are empty, but what is sent now will still be read. */
    default void stopped(BpfPrograms bpf) {}

    /** Tracing is off and no program is running. Ends its threads, and delivers what it has left. */
    default void finish(BpfPrograms bpf) {}
}
