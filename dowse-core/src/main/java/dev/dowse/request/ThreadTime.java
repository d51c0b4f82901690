package dev.dowse.request;

import dev.dowse.wording.Setting;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** What a trace takes of the time that threads spend off the CPU and on it. */
public record ThreadTime(Optional<Waits> waits, Optional<Samples> samples) {
    /**
     * The time off the CPU.
     *
     * @param areSummed whether the waits that are not long are accounted for too
     * @param threshold the duration from which a wait is long, and an event of its own
     * @param lasting the duration from which a wait is reported while it goes on
     */
    public record Waits(
            boolean areSummed, Optional<Duration> threshold, Optional<Duration> lasting, boolean haveWakerStacks) {}

    /**
     * The time on the CPU.
     *
     * @param frequency empty for the frequency that suits the target
     */
    public record Samples(OptionalInt frequency) {}

    /** Whether all waits are accounted for. */
    public boolean offCpu() {
        return waits.isPresent() && waits.get().areSummed();
    }

    public boolean onCpu() {
        return samples.isPresent();
    }

    /** Whether a thread's time is accounted for, on the CPU or off it. Long waits alone are no account. */
    public boolean isAccounted() {
        return offCpu() || onCpu();
    }

    public Optional<Duration> longWaits() {
        return waits.flatMap(Waits::threshold);
    }

    public Optional<Duration> lastingWaits() {
        return waits.flatMap(Waits::lasting);
    }

    public boolean wakerStacks() {
        return waits.isPresent() && waits.get().haveWakerStacks();
    }

    /** What the builder has been told so far. */
    static final class Draft {
        /** An analysis sees each wait of this length singly. */
        private static final Duration TIMED_WAIT = Duration.ofMillis(1);

        /** A running thread's stack in a dump is at most one period old. */
        private static final int DUMP_FREQUENCY = 997;

        /** An overview is told of a wait of this length while it goes on. */
        private static final Duration LASTING_WAIT = Duration.ofMillis(50);

        private static final int TOP_FREQUENCY = 99;

        /** A wait for the GIL times out after 5 ms, and needs a sample of its holder within that time. */
        private static final int LOCKS_FREQUENCY = 211;

        boolean offCpu;
        boolean onCpu;
        OptionalInt frequency = OptionalInt.empty();

        @Nullable
        Duration longWaits;

        boolean wakerStacks;

        private ThreadTime neededBy(Mode.Analysis analysis) {
            if (offCpu || onCpu || longWaits != null || wakerStacks) {
                throw new RequestException("an analysis chooses its own waits and samples; drop " + Setting.OFF_CPU
                        + ", " + Setting.ON_CPU + ", " + Setting.LONG_WAITS + " and " + Setting.WAKER_STACKS);
            }
            return switch (analysis) {
                case Mode.Threads _ ->
                    of(new Waits(true, Optional.of(TIMED_WAIT), Optional.empty(), false), DUMP_FREQUENCY);
                case Mode.Top _ ->
                    of(new Waits(true, Optional.empty(), Optional.of(LASTING_WAIT), false), TOP_FREQUENCY);
                case Mode.Leaks _ -> new ThreadTime(Optional.empty(), Optional.empty());
                case Mode.Locks _ ->
                    of(new Waits(false, Optional.of(TIMED_WAIT), Optional.empty(), true), LOCKS_FREQUENCY);
            };
        }

        private ThreadTime of(Waits waits, int usualFrequency) {
            return new ThreadTime(
                    Optional.of(waits), Optional.of(new Samples(OptionalInt.of(frequency.orElse(usualFrequency)))));
        }

        /** A shorter wait counts in the interval in which it ends. Each longer one costs a record of its own. */
        private static Duration lastingIn(Duration interval) {
            return Collections.min(List.of(interval.dividedBy(10), Duration.ofSeconds(1)));
        }

        /** Throws {@link RequestException} for a setting of waits or of samples that are not taken. */
        ThreadTime finish(Mode mode) {
            if (mode instanceof Mode.Analysis analysis) {
                return neededBy(analysis);
            }
            boolean isProfile = mode instanceof Mode.Profile;
            boolean takesBoth = isProfile && !offCpu && !onCpu;
            boolean sumsWaits = offCpu || takesBoth;
            boolean takesWaits = sumsWaits || longWaits != null;
            boolean takesSamples = onCpu || takesBoth;
            if (frequency.isPresent() && !takesSamples) {
                throw new RequestException(
                        Setting.FREQUENCY + " is that of samples, and none are taken; add " + Setting.ON_CPU);
            }
            if (wakerStacks && !takesWaits) {
                throw new RequestException(Setting.WAKER_STACKS + " is for waits, and none are taken; add "
                        + Setting.OFF_CPU + " or " + Setting.LONG_WAITS);
            }
            if (isProfile && takesWaits && !sumsWaits) {
                throw new RequestException(Setting.LONG_WAITS + " is for waits, which " + Setting.ON_CPU
                        + " leaves out; add " + Setting.OFF_CPU);
            }
            return new ThreadTime(
                    takesWaits
                            ? Optional.of(new Waits(
                                    sumsWaits,
                                    Optional.ofNullable(longWaits),
                                    mode.profileInterval().map(Draft::lastingIn),
                                    wakerStacks))
                            : Optional.empty(),
                    takesSamples ? Optional.of(new Samples(frequency)) : Optional.empty());
        }
    }
}
