package dev.dowse.capture.load;

import dev.dowse.linux.sys.BpfObject;

/** One kind of event: the programs that it needs, and how they are attached. */
public interface Source {
    /** Enables the source's programs and sizes its maps. */
    void prepare(BpfObject object);

    /** Attaches the source's programs. Nothing is reported until every source has been attached. */
    void attach(BpfPrograms bpf);

    /** Called when everything is attached, and tracing is about to be switched on. */
    default void starting(BpfPrograms bpf) {}

    /** Called just after tracing has been switched on. */
    default void started(BpfPrograms bpf) {}

    /** Called just before tracing is switched off. */
    default void stopping() {}

    /** Called when tracing is off and the rings are empty, but what is sent now will still be read. */
    default void stopped(BpfPrograms bpf) {}

    /** Ends the source's threads and delivers what it has left, once tracing is off and no program is running. */
    default void finish(BpfPrograms bpf) {}
}
