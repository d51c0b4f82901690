package dev.dowse.cli.session.definition;

import dev.dowse.Recorder;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Events that share a buffer, a context and a recording. */
public record Channel(String name, boolean isEnabled, Buffer buffer, List<String> context, List<Rule> rules) {
    static final String USUAL_NAME = "channel0";
    private static final int MOST_RULES = 1000;

    /**
     * How a channel keeps its events. Zero stands for what is usual, or for no limit.
     *
     * @param overwrites whether it keeps only the newest events, in memory, until they are asked for
     * @param pieceBytes the size at which its recording begins a new piece
     * @param pieces how many of those are kept
     */
    public record Buffer(long bytes, boolean overwrites, long pieceBytes, int pieces) {
        private static final long USUAL_IN_MEMORY = 16 << 20;

        public Buffer {
            if (bytes != 0) {
                Request.builder().bufferSize(bytes);
                bytes = Math.max(bytes, 64 << 10);
            }
            if (pieceBytes != 0) {
                Recorder.to(Path.of("")).withRotation(pieceBytes);
            }
            if (pieces < 0 || (pieces > 0 && pieceBytes == 0)) {
                throw new RequestException(
                        "a number of pieces to keep must be 1 or more, and needs their size; give both");
            }
            if (overwrites && pieceBytes != 0) {
                throw new RequestException(
                        "a channel that overwrites is kept in memory, and has no files to limit; give its buffer's size");
            }
        }

        static Buffer usual(boolean overwrites) {
            return new Buffer(0, overwrites, 0, 0);
        }

        public long bytesInMemory() {
            return bytes == 0 ? USUAL_IN_MEMORY : bytes;
        }
    }

    public Channel {
        Definition.requireName("a channel", name);
        if (rules.size() > MOST_RULES) {
            throw new RequestException(
                    "a channel has at most " + MOST_RULES + " events; give several as one, with commas or a glob");
        }
        context = context.stream().distinct().toList();
        rules = List.copyOf(rules);
    }

    public Channel enabled(boolean wanted) {
        return new Channel(name, wanted, buffer, context, rules);
    }

    public Channel withBuffer(Buffer other) {
        return new Channel(name, isEnabled, other, context, rules);
    }

    public Channel withContext(List<String> more) {
        return new Channel(
                name,
                isEnabled,
                buffer,
                Stream.concat(context.stream(), more.stream()).toList(),
                rules);
    }

    public Channel withRules(UnaryOperator<Rule> change) {
        return new Channel(
                name, isEnabled, buffer, context, rules.stream().map(change).toList());
    }

    /** This channel with a rule added, in place of the same rule if that is there, enabled or not. */
    public Channel with(Rule rule) {
        Predicate<Rule> isSame = other -> other.enabled(rule.isEnabled()).equals(rule);
        if (rules.stream().anyMatch(isSame)) {
            return withRules(other -> isSame.test(other) ? rule : other);
        }
        if (rule.name().isPresent()
                && rules.stream().anyMatch(other -> other.name().equals(rule.name()))) {
            throw new RequestException("channel " + name + " has another event named "
                    + rule.name().get() + "; give this one another name");
        }
        return new Channel(
                name,
                isEnabled,
                buffer,
                context,
                Stream.concat(rules.stream(), Stream.of(rule)).toList());
    }
}
