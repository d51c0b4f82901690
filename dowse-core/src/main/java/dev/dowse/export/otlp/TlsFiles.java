package dev.dowse.export.otlp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.dowse.request.RequestException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** The PEM files that TLS to a collector takes. They are read for each connection, since they are renewed in place. */
record TlsFiles(Optional<Pem> trusted, Optional<Pem> chain, Optional<Pem> key) {
    private static final int MOST_BYTES = 4 << 20;
    private static final Pattern KEY = Pattern.compile("-----BEGIN (RSA |EC )?PRIVATE KEY-----([\\w+/=\\s]+)-----END");

    /** Where distributions keep the authorities that the machine trusts. The JDK has only a list of its own. */
    private static final List<String> BUNDLES =
            List.of("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt");

    /** A file, and the variable that names it. */
    record Pem(String variable, String path) {
        byte[] read() {
            try (InputStream in = Files.newInputStream(Path.of(path))) {
                return in.readNBytes(MOST_BYTES);
            } catch (IOException e) {
                throw unfit(e instanceof NoSuchFileException ? "does not exist" : "cannot be read", "a PEM file");
            }
        }

        Certificate[] certificates() {
            try {
                Certificate[] all = CertificateFactory.getInstance("X.509")
                        .generateCertificates(new ByteArrayInputStream(read()))
                        .toArray(Certificate[]::new);
                if (all.length > 0) {
                    return all;
                }
            } catch (GeneralSecurityException e) {
                // The message below says more than the parser's does.
            }
            throw unfit("holds no certificate", "a PEM file");
        }

        RequestException unfit(String problem, String wanted) {
            // A key that was put into the variable itself is not to be shown.
            String shown = path.contains("-----") ? "its value" : path;
            return new RequestException(variable + " names a file, and " + shown + " " + problem + "; give " + wanted);
        }
    }

    static TlsFiles of(OtelVariables variables, Signal signal) {
        List<Optional<Pem>> files = Stream.of("CERTIFICATE", "CLIENT_CERTIFICATE", "CLIENT_KEY")
                .map(setting -> variables.of(signal, setting))
                .map(name -> variables.text(name).map(path -> new Pem(name, path)))
                .toList();
        if (files.get(1).isPresent() != files.get(2).isPresent()) {
            throw new RequestException("a client's certificate goes with its key; set both"
                    + " OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and OTEL_EXPORTER_OTLP_CLIENT_KEY, or neither");
        }
        return new TlsFiles(files.get(0), files.get(1), files.get(2));
    }

    /** Throws {@link RequestException} for a file that will not do. */
    void check() {
        trusted.ifPresent(Pem::certificates);
        chain.ifPresent(file -> privateKey(file.certificates()[0].getPublicKey()));
    }

    SSLContext context() throws IOException {
        try {
            Optional<Pem> authorities = trusted.or(() -> BUNDLES.stream()
                    .filter(path -> Files.isReadable(Path.of(path)))
                    .map(path -> new Pem("the system", path))
                    .findFirst());
            KeyStore roots = emptyStore();
            for (Certificate root : authorities.map(Pem::certificates).orElse(new Certificate[0])) {
                roots.setCertificateEntry("root" + roots.size(), root);
            }
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(authorities.isPresent() ? roots : null);

            KeyStore own = emptyStore();
            if (chain.isPresent()) {
                Certificate[] certificates = chain.get().certificates();
                own.setKeyEntry("client", privateKey(certificates[0].getPublicKey()), new char[0], certificates);
            }
            KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            keys.init(own, new char[0]);

            SSLContext context = SSLContext.getInstance("TLS");
            context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
            return context;
        } catch (GeneralSecurityException | RequestException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        return store;
    }

    private PrivateKey privateKey(PublicKey certified) {
        Pem file = key.orElseThrow();
        Matcher found = KEY.matcher(new String(file.read(), ISO_8859_1));
        try {
            if (found.find()) {
                byte[] der = Base64.getMimeDecoder().decode(found.group(2));
                return KeyFactory.getInstance(certified.getAlgorithm())
                        .generatePrivate(
                                new PKCS8EncodedKeySpec(found.group(1) == null ? der : asPkcs8(der, certified)));
            }
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            // The message below covers every way in which a key can be unfit.
        }
        throw file.unfit("holds no key for the client's certificate", "a PEM file with no password");
    }

    /** The JDK reads only PKCS #8, which is a key of the older forms after the algorithm that its public key names too. */
    private static byte[] asPkcs8(byte[] bare, PublicKey certified) {
        byte[] info = certified.getEncoded();
        int start = 2 + (info[1] < 0 ? info[1] & 0x7f : 0);
        byte[] algorithm = Arrays.copyOfRange(info, start, start + 2 + info[start + 1]);
        byte[] version = {0x02, 1, 0};
        return der(0x30, version, algorithm, der(0x04, bare));
    }

    /** An element of DER, for a length from 128 bytes in the long form. */
    private static byte[] der(int tag, byte[]... parts) {
        int length = Stream.of(parts).mapToInt(part -> part.length).sum();
        int lengthBytes = length < 0x80 ? 0 : length < 0x100 ? 1 : 2;
        ByteBuffer out = ByteBuffer.allocate(2 + lengthBytes + length).put((byte) tag);
        out.put((byte) (lengthBytes == 0 ? length : 0x80 | lengthBytes));
        for (int i = lengthBytes - 1; i >= 0; i--) {
            out.put((byte) (length >> (i * Byte.SIZE)));
        }
        Stream.of(parts).forEach(out::put);
        return out.array();
    }
}
