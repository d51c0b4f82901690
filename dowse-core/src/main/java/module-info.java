/** Traces a Linux program's function calls and system calls. Start at {@link dev.dowse.Tracer}. */
// iced-x86, protobuf and HttpCore name their modules in their manifests only, and the command is built after this.
@SuppressWarnings({"requires-automatic", "module"})
module dev.dowse {
    requires transitive org.jspecify;
    requires com.fasterxml.jackson.core;
    requires com.github.icedland.iced.x86;
    requires com.google.protobuf;
    requires java.management;
    requires jdk.jfr;
    requires org.apache.httpcomponents.core5.httpcore5;
    requires org.apache.httpcomponents.core5.httpcore5.h2;
    requires org.tukaani.xz;

    exports dev.dowse;
    exports dev.dowse.event;
    exports dev.dowse.jfr;
    exports dev.dowse.request;
    exports dev.dowse.launcher to
            dev.dowse.cli;
    exports dev.dowse.wording to
            dev.dowse.cli;
}
