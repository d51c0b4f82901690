package dev.dowse.request;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a builder has been told. A request has its own copy, which is never changed. */
final class Settings implements Cloneable {
    @Nullable
    Target target;

    List<EventSpec> events = List.of();
    Request.@Nullable Children children;

    @Nullable
    Duration timeLimit;

    long maxEvents = Long.MAX_VALUE;
    long bufferSize;
    int stringLimit = -1;
    Request.Returns returns = Request.Returns.SAFE;
    boolean exactSites;
    DebugFiles debugFiles = DebugFiles.USUAL;
    boolean nests;
    List<String> context = List.of();
    boolean userStacks;
    boolean kernelStacks;
    int maxStack = 8192;
    boolean asksJvms;
    boolean offCpu;
    boolean onCpu;
    int frequency;

    @Nullable
    Duration longWaits;

    boolean wakerStacks;
    boolean profiles;
    List<EventSpec.Probe> inside = List.of();
    List<EventSpec.Probe.Argument> groupValues = List.of();
    Consumer<String> warnings = message -> System.getLogger("dev.dowse").log(System.Logger.Level.WARNING, message);
    Duration minDuration = Duration.ZERO;
    Duration syscallPeriod = Duration.ZERO;
    boolean failuresOnly;
    List<String> errors = List.of();
    List<String> comms = List.of();
    List<Integer> excludedPids = List.of();
    List<Path> paths = List.of();
    boolean eventsBesideSummary;
    Request.@Nullable Grouping summary;

    @Nullable
    Duration summaryInterval;

    /** Every field holds something immutable, so a shallow copy is enough. */
    Settings copy() {
        try {
            return (Settings) super.clone();
        } catch (CloneNotSupportedException e) {
            throw new AssertionError(e);
        }
    }
}
