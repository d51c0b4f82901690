package dev.dowse.export.prometheus;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.dowse.export.model.Attributes;
import dev.dowse.export.model.MetricStore;
import dev.dowse.request.RequestException;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.zip.GZIPOutputStream;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.ContentType;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpHeaders;
import org.apache.hc.core5.http.HttpStatus;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.impl.io.DefaultBHttpServerConnection;
import org.apache.hc.core5.http.impl.io.HttpService;
import org.apache.hc.core5.http.io.entity.EntityTemplate;
import org.apache.hc.core5.http.io.entity.StringEntity;
import org.apache.hc.core5.http.message.BasicClassicHttpResponse;
import org.apache.hc.core5.http.protocol.DefaultHttpProcessor;
import org.apache.hc.core5.http.protocol.HttpCoreContext;
import org.apache.hc.core5.http.protocol.ResponseContent;
import org.apache.hc.core5.io.Closer;

/**
 * Serves {@code /metrics}. Each client has a thread for its one request. When there are too many, a new client takes the
 * place of an old one, so clients that are slow or silent can neither hold up a scrape nor use up threads and memory.
 */
public final class MetricsServer implements AutoCloseable {
    private static final int MOST_CLIENTS = 16;
    private static final int BACKLOG = 128;
    private static final int SILENCE_MILLIS = 10_000;
    private static final Http1Config LIMITS =
            Http1Config.custom().setMaxLineLength(8192).setMaxHeaderCount(64).build();

    private final ServerSocket listener;
    private final ListenAddress address;
    private final Attributes host;
    private final Supplier<List<MetricStore.Snapshot>> metrics;

    /** Whether each client has sent its request, the oldest first. */
    private final SequencedMap<Socket, Boolean> clients = new LinkedHashMap<>();

    public MetricsServer(ListenAddress wanted, Attributes host, Supplier<List<MetricStore.Snapshot>> metrics) {
        this.listener = listen(wanted);
        this.address = new ListenAddress(wanted.host(), listener.getLocalPort());
        this.host = host;
        this.metrics = metrics;
        Thread.ofPlatform().name("dowse-metrics").daemon().start(this::accept);
    }

    private static ServerSocket listen(ListenAddress wanted) {
        InetSocketAddress resolved = wanted.resolve();
        if (resolved.isUnresolved()) {
            throw new RequestException("cannot serve metrics at " + wanted
                    + ", since that host is not known; give one of this machine's addresses");
        }
        // Java would put an address of IPv4 on a socket of IPv6, where tools that list ports do not look for it.
        boolean isVersion4 = resolved.getAddress() instanceof Inet4Address address && !address.isAnyLocalAddress();
        ServerSocketChannel channel = null;
        try {
            channel = isVersion4 ? ServerSocketChannel.open(StandardProtocolFamily.INET) : ServerSocketChannel.open();
            return channel.bind(resolved, BACKLOG).socket();
        } catch (IOException | UnsupportedAddressTypeException e) {
            Closer.closeQuietly(channel);
            throw new RequestException(
                    "cannot serve metrics at " + wanted + " (" + requireNonNullElse(e.getMessage(), "no IPv6")
                            + "); give a free port, on one of this machine's addresses",
                    e);
        }
    }

    public InetSocketAddress address() {
        return (InetSocketAddress) listener.getLocalSocketAddress();
    }

    public String url() {
        return "http://" + address + "/metrics";
    }

    private void accept() {
        while (!listener.isClosed()) {
            try {
                Socket client = listener.accept();
                admit(client);
                Thread.ofPlatform().name("dowse-scrape").daemon().start(() -> serve(client));
            } catch (IOException e) {
                // The listener has been closed, or descriptors have run out for now.
                LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
            }
        }
    }

    private synchronized void admit(Socket client) {
        if (clients.size() == MOST_CLIENTS) {
            dismiss(clients.entrySet().stream()
                    .filter(entry -> !entry.getValue())
                    .map(Map.Entry::getKey)
                    .findFirst()
                    .orElse(clients.firstEntry().getKey()));
        }
        clients.put(client, false);
    }

    private synchronized void noteRequest(Socket client) {
        clients.replace(client, true);
    }

    private synchronized void dismiss(Socket client) {
        clients.remove(client);
        Closer.closeQuietly(client);
    }

    private void serve(Socket client) {
        try (DefaultBHttpServerConnection connection = new DefaultBHttpServerConnection("http", LIMITS)) {
            client.setSoTimeout(SILENCE_MILLIS);
            connection.bind(client);
            new HttpService(new DefaultHttpProcessor(new ResponseContent()), (request, reply, _) -> {
                        noteRequest(client);
                        reply.submitResponse(answer(request));
                    })
                    .handleRequest(connection, HttpCoreContext.create());
        } catch (IOException | HttpException | IllegalArgumentException e) {
            // The client has left, has been dismissed, or speaks no HTTP.
        } finally {
            dismiss(client);
        }
    }

    private ClassicHttpResponse answer(ClassicHttpRequest request) {
        ClassicHttpResponse response = new BasicClassicHttpResponse(HttpStatus.SC_OK);
        response.setHeader(HttpHeaders.CONNECTION, "close");
        boolean isRead = List.of("GET", "HEAD").contains(request.getMethod());
        if (!isRead || !String.valueOf(request.getPath()).matches("/metrics(\\?.*)?")) {
            response.setCode(isRead ? HttpStatus.SC_NOT_FOUND : HttpStatus.SC_METHOD_NOT_ALLOWED);
            response.setHeader(HttpHeaders.ALLOW, "GET, HEAD");
            response.setEntity(new StringEntity("dowse serves only GET /metrics\n"));
            return response;
        }
        boolean zips = String.valueOf(request.getFirstHeader(HttpHeaders.ACCEPT_ENCODING))
                .contains("gzip");
        List<MetricStore.Snapshot> snapshot = metrics.get();
        response.setEntity(new EntityTemplate(
                -1, ContentType.parse(Exposition.CONTENT_TYPE), zips ? "gzip" : null, stream -> {
                    try (Writer out = new BufferedWriter(
                            new OutputStreamWriter(zips ? new GZIPOutputStream(stream) : stream, UTF_8))) {
                        new Exposition(out).write(host, snapshot);
                    }
                }));
        return response;
    }

    @Override
    public synchronized void close() {
        Closer.closeQuietly(listener);
        List.copyOf(clients.keySet()).forEach(this::dismiss);
    }
}
