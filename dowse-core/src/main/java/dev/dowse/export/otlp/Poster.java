package dev.dowse.export.otlp;

import com.google.protobuf.ByteString;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.zip.GZIPOutputStream;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpHeaders;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.impl.DefaultConnectionReuseStrategy;
import org.apache.hc.core5.http.impl.io.DefaultBHttpClientConnection;
import org.apache.hc.core5.http.impl.io.HttpRequestExecutor;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;
import org.apache.hc.core5.http.protocol.HttpCoreContext;
import org.apache.hc.core5.io.Closer;
import org.apache.hc.core5.net.Host;
import org.jspecify.annotations.Nullable;

/**
 * Posts requests to one endpoint, one at a time, on a connection that it keeps. It uses HttpCore's blocking classes,
 * since the JDK's client would bring threads of its own and several times as many classes.
 */
final class Poster {
    private static final String PROTOBUF = "application/x-protobuf";
    private static final int MOST_OF_REPLY = 64 << 10;
    private static final Http1Config LIMITS = Http1Config.custom()
            .setMaxLineLength(16 << 10)
            .setMaxHeaderCount(200)
            .build();

    private final Endpoint endpoint;
    private final ScheduledExecutorService timer;
    private @Nullable DefaultBHttpClientConnection connection;
    private volatile @Nullable Socket socket;
    private volatile boolean isAborted;

    Poster(Endpoint endpoint, ScheduledExecutorService timer) {
        this.endpoint = endpoint;
        this.timer = timer;
    }

    /** Makes one attempt. A socket has no time limit for writing, so the timer closes it when the time is up. */
    Reply post(byte[] body) throws IOException {
        isAborted = false;
        Future<?> limit = timer.schedule(this::abort, endpoint.timeout.toMillis(), TimeUnit.MILLISECONDS);
        try {
            return exchange(request(endpoint.compresses ? zipped(body) : body));
        } catch (IOException | HttpException | IllegalArgumentException e) {
            IOException failure = isAborted
                    ? new SocketTimeoutException("no answer in " + endpoint.timeout.toMillis() + " ms")
                    : e instanceof IOException same ? same : new IOException("the answer is not HTTP/1", e);
            disconnect();
            throw failure;
        } finally {
            limit.cancel(false);
        }
    }

    private static byte[] zipped(byte[] body) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (GZIPOutputStream out = new GZIPOutputStream(bytes)) {
            out.write(body);
        }
        return bytes.toByteArray();
    }

    private ClassicHttpRequest request(byte[] body) {
        ClassicHttpRequest request = new BasicClassicHttpRequest("POST", null, null, endpoint.url.target());
        request.setHeader(HttpHeaders.HOST, endpoint.url.authority());
        request.setHeader(HttpHeaders.USER_AGENT, "dowse/" + Envelope.VERSION + " (OTLP exporter; Java)");
        endpoint.headers.forEach(request::setHeader);
        request.setHeader(HttpHeaders.CONTENT_TYPE, PROTOBUF);
        request.setHeader(HttpHeaders.CONTENT_LENGTH, body.length);
        if (endpoint.compresses) {
            request.setHeader(HttpHeaders.CONTENT_ENCODING, "gzip");
        }
        request.setEntity(new ByteArrayEntity(body, null));
        return request;
    }

    private Reply exchange(ClassicHttpRequest request) throws IOException, HttpException {
        if (connection == null || connection.isStale()) {
            disconnect();
            connection = new DefaultBHttpClientConnection(LIMITS);
            connection.bind(secured(connect()));
        }
        HttpCoreContext context = HttpCoreContext.create();
        ClassicHttpResponse response = new HttpRequestExecutor().execute(request, connection, context);
        InputStream content = response.getEntity() == null
                ? InputStream.nullInputStream()
                : response.getEntity().getContent();
        byte[] body = content.readNBytes(MOST_OF_REPLY);
        if (body.length == MOST_OF_REPLY
                || !DefaultConnectionReuseStrategy.INSTANCE.keepAlive(request, response, context)) {
            disconnect();
        }
        return Reply.of(
                response.getCode(),
                header(response, HttpHeaders.RETRY_AFTER),
                header(response, HttpHeaders.CONTENT_TYPE).orElse(PROTOBUF).startsWith(PROTOBUF),
                ByteString.copyFrom(body));
    }

    private static Optional<String> header(ClassicHttpResponse response, String name) {
        return Optional.ofNullable(response.getFirstHeader(name)).map(Header::getValue);
    }

    /** Tries each address of the host in its share of the time. */
    private Socket connect() throws IOException {
        Host host = endpoint.url.host();
        InetAddress[] addresses = InetAddress.getAllByName(host.getHostName());
        for (int i = 0; ; i++) {
            Socket plain = new Socket();
            socket = plain;
            try {
                if (isAborted) {
                    throw new SocketTimeoutException();
                }
                plain.setTcpNoDelay(true);
                plain.connect(new InetSocketAddress(addresses[i], host.getPort()), (int)
                        (endpoint.timeout.toMillis() / addresses.length));
                return plain;
            } catch (IOException e) {
                plain.close();
                if (i == addresses.length - 1) {
                    throw e;
                }
            }
        }
    }

    private Socket secured(Socket plain) throws IOException {
        if (endpoint.tls.isEmpty()) {
            return plain;
        }
        Host host = endpoint.url.host();
        SSLSocket secure = (SSLSocket) endpoint.tls
                .get()
                .context()
                .getSocketFactory()
                .createSocket(plain, host.getHostName(), host.getPort(), true);
        SSLParameters parameters = secure.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        secure.setSSLParameters(parameters);
        secure.startHandshake();
        return secure;
    }

    private void disconnect() {
        Closer.closeQuietly(socket);
        connection = null;
    }

    /** Closes the connection, which ends any attempt that is under way. Any thread may call it. */
    void abort() {
        isAborted = true;
        Closer.closeQuietly(socket);
    }
}
