package dev.dowse.cli.session;

import dev.dowse.Tracer;
import dev.dowse.cli.console.Messages;
import dev.dowse.cli.options.Quantities;
import dev.dowse.cli.session.definition.Channel;
import dev.dowse.cli.session.definition.Definition;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that make and change a session's channels. */
final class SessionChannels {
    private SessionChannels() {}

    @CommandLine.Command(
            description = "Make a channel, or switch one on again. Each has its own buffer, context and recording.",
            sortOptions = false,
            footer = {
                "",
                "Example:",
                "  dowse session enable-channel io --buffer-size 64M --tracefile-size 100M --tracefile-count 10"
            })
    static final class Enable implements Callable<Integer> {
        private static final long USUAL_SUBBUFFER = 1 << 20;
        private static final int USUAL_SUBBUFFERS = 4;

        @Parameters(paramLabel = "CHANNEL", split = ",", arity = "1")
        private List<String> names = new ArrayList<>();

        @Mixin
        private final SessionChoice choice = new SessionChoice();

        @Option(
                names = "--buffer-size",
                paramLabel = "SIZE",
                converter = Quantities.Size.class,
                description = "For all CPUs together (16M).")
        private @Nullable Long bytes;

        @Option(
                names = "--subbuf-size",
                paramLabel = "SIZE",
                converter = Quantities.Size.class,
                description = "With the next, gives the size as their product.")
        private @Nullable Long subbuffer;

        @Option(names = "--num-subbuf", paramLabel = "N", description = "4 by default.")
        private @Nullable Integer subbuffers;

        @Option(names = "--discard", description = "Write all the time, and drop new events if the buffer is full.")
        private boolean discards;

        @Option(
                names = "--overwrite",
                description = "Keep only the newest events, in memory, until a rotate, a stop or a snapshot.")
        private boolean overwrites;

        @Option(
                names = {"-C", "--tracefile-size"},
                paramLabel = "SIZE",
                converter = Quantities.Size.class,
                description = "Begin a new piece at this size.")
        private @Nullable Long pieceBytes;

        @Option(
                names = {"-W", "--tracefile-count"},
                paramLabel = "N",
                description = "Keep only the last N pieces.")
        private @Nullable Integer pieces;

        @Override
        public Integer call() throws IOException {
            if (discards && overwrites) {
                throw new RequestException("a channel either discards or overwrites; give one of them");
            }
            Definition changed = choice.find().change(first -> {
                Definition session = first;
                for (String name : names) {
                    Channel channel = session.find(name).orElse(session.newChannel(name));
                    session = session.with(channel.enabled(true).withBuffer(buffer(channel.buffer())));
                }
                return session;
            });
            names.forEach(name -> Messages.say("enabled channel " + name + " of session " + changed.name()));
            return 0;
        }

        private Channel.Buffer buffer(Channel.Buffer was) {
            if (subbuffer != null || subbuffers != null) {
                double product = (double) Objects.requireNonNullElse(subbuffer, USUAL_SUBBUFFER)
                        * Objects.requireNonNullElse(subbuffers, USUAL_SUBBUFFERS);
                bytes = (long) product;
            }
            Optional.ofNullable(bytes).ifPresent(Request.builder()::bufferSize);
            return new Channel.Buffer(
                    Objects.requireNonNullElse(bytes, was.bytes()),
                    overwrites || (was.overwrites() && !discards),
                    Objects.requireNonNullElse(pieceBytes, was.pieceBytes()),
                    Objects.requireNonNullElse(pieces, was.pieces()));
        }
    }

    @CommandLine.Command(
            description = "Switch channels off. Their events keep their own switches.",
            footer = {"", "Example:", "  dowse session disable-channel -s web noisy"})
    static final class Disable implements Callable<Integer> {
        @Parameters(paramLabel = "CHANNEL", split = ",", arity = "1")
        private List<String> names = new ArrayList<>();

        @Mixin
        private final SessionChoice choice = new SessionChoice();

        @Override
        public Integer call() throws IOException {
            Definition changed = choice.find().change(first -> {
                Definition session = first;
                for (String name : names) {
                    session = session.with(session.channel(Optional.of(name)).enabled(false));
                }
                return session;
            });
            names.forEach(name -> Messages.say("disabled channel " + name + " of session " + changed.name()));
            return 0;
        }
    }

    @CommandLine.Command(
            description = "Add fields to every event of a channel that is not recording.",
            sortOptions = false,
            footer = {"", "Example:", "  dowse session add-context -t ppid -t callstack-user -t perf:thread:page-faults"
            })
    static final class AddContext implements Callable<Integer> {
        @Option(
                names = {"-t", "--type"},
                paramLabel = "NAME",
                split = ",",
                required = true,
                description =
                        "ppid, uid, gid, cgroup, vpid, vtid, prio, nice, callstack-user, callstack-kernel, perf:cpu:COUNTER or"
                                + " perf:thread:COUNTER. Every event has pid, tid and procname.")
        private List<String> types = new ArrayList<>();

        @Option(
                names = {"-c", "--channel"},
                paramLabel = "NAME",
                description = "By default, all that there are.")
        private @Nullable String channel;

        @Mixin
        private final SessionChoice choice = new SessionChoice();

        @Override
        public Integer call() throws IOException {
            Definition changed = choice.find().change(first -> {
                Definition session = first;
                List<Channel> chosen = channel != null || session.channels().isEmpty()
                        ? List.of(session.channel(Optional.ofNullable(channel)))
                        : session.channels();
                for (Channel each : chosen) {
                    Channel wider =
                            each.withContext(types.stream().map(String::strip).toList());
                    Tracer.check(session.scope()
                            .living()
                            .request()
                            .context(String.join(",", wider.context()))
                            .build());
                    session = session.with(wider);
                }
                return session;
            });
            Messages.say("added " + String.join(", ", types) + " to "
                    + (channel == null ? "" : "channel " + channel + " of ") + "session " + changed.name());
            return 0;
        }
    }
}
