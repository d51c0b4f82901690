package dev.dowse.service;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Talks to a runtime's daemon, for a limited time. */
final class UnixSockets {
    private static final int PATIENCE_SECONDS = 5;

    interface Exchange<T> {
        T over(InputStream in, OutputStream out) throws IOException;
    }

    private UnixSockets() {}

    static <T> T talk(Path socket, Exchange<T> exchange) throws IOException {
        CompletableFuture<Boolean> isOver = new CompletableFuture<>();
        try (SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX)) {
            var _ = isOver.orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS).exceptionally(_ -> hangUp(channel));
            channel.connect(UnixDomainSocketAddress.of(socket));
            return exchange.over(Channels.newInputStream(channel), Channels.newOutputStream(channel));
        } catch (ClosedChannelException e) {
            throw new IOException("no answer in " + PATIENCE_SECONDS + " s", e);
        } finally {
            isOver.complete(true);
        }
    }

    private static boolean hangUp(SocketChannel channel) {
        try {
            channel.close();
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
