package dev.dowse.decode;

import dev.dowse.capture.Capture;
import dev.dowse.stage.Feed;
import dev.dowse.stage.Inspector;
import dev.dowse.stage.OpenRequests;
import dev.dowse.stage.Window;
import java.util.Optional;
import java.util.function.Supplier;

/** A capture, as the stages see it. */
record LiveFeed(
        Capture capture,
        @Override boolean isCounted,
        Supplier<Inspector> inspectors,
        @Override Optional<OpenRequests> openRequests)
        implements Feed {
    @Override
    public Inspector inspector() {
        return inspectors.get();
    }

    @Override
    public long startNanos() {
        return capture.startNanos();
    }

    @Override
    public long endNanos() {
        return capture.stopNanos();
    }

    @Override
    public long stopNanos() {
        return capture.stopNanos();
    }

    @Override
    public Window window() {
        return Window.ALL;
    }

    @Override
    public boolean isWhole() {
        return true;
    }

    @Override
    public boolean isLive() {
        return true;
    }
}
