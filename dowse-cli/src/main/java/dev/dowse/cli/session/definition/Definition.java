package dev.dowse.cli.session.definition;

import dev.dowse.cli.console.Folders;
import dev.dowse.request.RequestException;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.SequencedMap;

/**
 * All that a session is asked to be.
 *
 * @param takesSnapshots whether it is a flight recorder, which writes only snapshots
 * @param triggers the events that make it take a snapshot
 */
public record Definition(
        String name,
        Path output,
        SessionScope scope,
        boolean takesSnapshots,
        List<String> triggers,
        Exports exports,
        Optional<ContinuousProfile> profile,
        List<Channel> channels,
        boolean isStarted) {
    /** The most channels in a session; each is a tracer, with threads and buffers of its own. */
    private static final int MOST_CHANNELS = 64;

    public Definition {
        requireName("a session", name);
        if (channels.size() > MOST_CHANNELS) {
            throw new RequestException("a session has at most " + MOST_CHANNELS + " channels; let events share one");
        }
        triggers = triggers.stream()
                .map(event -> new Rule(event, Optional.empty(), true).event())
                .toList();
        channels = List.copyOf(channels);
        if (!triggers.isEmpty() && !takesSnapshots) {
            throw new RequestException("a trigger takes a snapshot, which only a flight recorder can; add --snapshot");
        }
        if (takesSnapshots
                && !channels.stream().allMatch(channel -> channel.buffer().overwrites())) {
            throw new RequestException(
                    "a flight recorder keeps the newest events, so its channels overwrite; drop --discard");
        }
        if (profile.isPresent()
                && channels.stream().anyMatch(channel -> channel.name().equals(Folders.CONTINUOUS_PROFILE))) {
            throw new RequestException("the continuous profile has the name '" + Folders.CONTINUOUS_PROFILE
                    + "'; give the channel another");
        }
    }

    public boolean isAgent() {
        return exports.isAny() || profile.isPresent();
    }

    /** Whether a channel's events are kept. One that is exported would fill the disk unasked, so it has to say how. */
    public boolean records(Channel channel) {
        return !exports.isAny()
                || channel.buffer().overwrites()
                || channel.buffer().pieceBytes() != 0;
    }

    /** Whether anything goes to the output. */
    public boolean writes() {
        return !exports.isAny()
                || takesSnapshots
                || profile.flatMap(ContinuousProfile::storage).isPresent()
                || channels.stream().anyMatch(this::records);
    }

    /** Throws unless a name is plain: names become file names, and go into recordings as they are. */
    public static void requireName(String what, String name) {
        if (!name.matches("\\w[\\w.+-]{0,63}")) {
            throw new RequestException(
                    "'" + name + "' cannot name " + what + "; use up to 64 letters, digits and _ . + -");
        }
    }

    /** A session's default output folder, below the home folder, as with LTTng. */
    public static Path usualOutput(String name) {
        return Folders.home().resolve("dowse-traces", name + "-" + timestamp()).toAbsolutePath();
    }

    public static String timestamp() {
        return DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss", Locale.ROOT)
                .format(LocalDateTime.now(ZoneId.systemDefault()));
    }

    public Definition renamed(String other, Path otherOutput) {
        return new Definition(
                other, otherOutput, scope, takesSnapshots, triggers, exports, profile, channels, isStarted);
    }

    public Definition started(boolean wanted) {
        return new Definition(name, output, scope, takesSnapshots, triggers, exports, profile, channels, wanted);
    }

    public Definition with(SessionScope other) {
        return new Definition(name, output, other, takesSnapshots, triggers, exports, profile, channels, isStarted);
    }

    /** This definition with a channel added, in place of the channel of that name, if there is one. */
    public Definition with(Channel channel) {
        SequencedMap<String, Channel> all = new LinkedHashMap<>();
        channels.forEach(each -> all.put(each.name(), each));
        all.put(channel.name(), channel);
        return new Definition(
                name, output, scope, takesSnapshots, triggers, exports, profile, List.copyOf(all.values()), isStarted);
    }

    public Optional<Channel> find(String channel) {
        return channels.stream().filter(each -> each.name().equals(channel)).findFirst();
    }

    public Channel newChannel(String channel) {
        return new Channel(channel, true, Channel.Buffer.usual(takesSnapshots), List.of(), List.of());
    }

    /**
     * The channel of a name, which must exist. With no name it is the only channel, or else the usual one, which is
     * made if need be.
     */
    public Channel channel(Optional<String> named) {
        if (named.isEmpty()) {
            return channels.size() == 1
                    ? channels.getFirst()
                    : find(Channel.USUAL_NAME).orElseGet(() -> newChannel(Channel.USUAL_NAME));
        }
        return find(named.get())
                .orElseThrow(() -> new RequestException("session " + name + " has no channel '" + named.get()
                        + "'; 'dowse session enable-channel " + named.get() + "' makes it"));
    }
}
