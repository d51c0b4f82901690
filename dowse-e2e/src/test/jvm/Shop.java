import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.security.KeyStore;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/**
 * A service with a pool of threads: Shop KEY_STORE. It prints its plain port and its port for TLS, and then a line for
 * each request. /relay makes two requests of it.
 */
public final class Shop {
    private static int port;

    private Shop() {}

    private static void relay() throws IOException {
        URI other = URI.create("http://127.0.0.1:" + port + "/other");
        try (InputStream page = other.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            page.readAllBytes();
        }
    }

    private static void serve(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath();
        long end = System.nanoTime() + (path.equals("/slow") ? 200_000_000 : path.equals("/other") ? 50_000_000 : 0);
        while (System.nanoTime() < end) {
            LockSupport.parkNanos(end - System.nanoTime());
        }
        if (path.equals("/relay")) {
            relay();
            relay();
        }
        int status = path.equals("/fail") ? 500 : 200;
        System.out.println("GET " + path + " " + status);
        exchange.sendResponseHeaders(status, 0);
        exchange.getResponseBody().write(new byte[100_000]);
        exchange.close();
    }

    public static void main(String[] args) throws Exception {
        char[] password = "secret".toCharArray();
        KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(KeyStore.getInstance(new File(args[0]), password), password);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), null, null);
        HttpServer plain = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        HttpsServer secure = HttpsServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        secure.setHttpsConfigurator(new HttpsConfigurator(context));
        for (HttpServer server : List.of(plain, secure)) {
            server.createContext("/", Shop::serve);
            server.setExecutor(Executors.newCachedThreadPool());
            server.start();
        }
        port = plain.getAddress().getPort();
        System.out.println(port + " " + secure.getAddress().getPort() + "\nready");
    }
}
