package dev.dowse.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Prometheus;
import dev.dowse.e2e.support.Servers;
import dev.dowse.e2e.support.Trace;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Requests of Postgres, MySQL, Redis and DNS, on their own servers and with their own clients. */
class DatabaseRequestTest extends Servers {
    /** A relay at a socket, which splits every message and is traced in both of its roles. */
    private Job tracedRelay(Object own, Object server) throws IOException {
        Job relay = start(PYTHON, fixture("python/relay.py"), own, server).ready(1);
        return attach("-p", relay.pid(), "-e", "requests");
    }

    private static void assertBothSides(Job tracer, List<String> expected) throws Exception {
        Trace trace = stopped(tracer, 2 * expected.size()).whole();
        assertThat(outcomes(served(trace))).isEqualTo(expected);
        assertThat(outcomes(made(trace))).isEqualTo(expected);
        assertThat(trace.lines().toString()).doesNotContain("hunter2");
    }

    @Test
    void postgresInBothOfItsProtocols() throws Exception {
        Job server = postgres("-c", "log_statement=all");
        Job tracer = tracedRelay(".s.PGSQL.5432", "data/.s.PGSQL.5432");
        environment.putAll(Map.of("PGHOST", folder.toString(), "PGUSER", "postgres"));
        Files.writeString(folder.resolve("simple.sql"), """
                create table cust (id int primary key deferrable initially deferred, name text);
                copy cust from stdin;
                1\thunter2
                \\.
                select name, $x$hunter2$x$, E'\\'hunter2' from cust /* hunter2 */ where id in (1, -2.5e3);
                select * from missing;
                """);
        start(ofPostgres("psql"), "-X", "-f", "simple.sql").succeeds();
        Files.writeString(folder.resolve("extended.sql"), """
                \\set id 1
                select name from cust where id = :id;
                \\startpipeline
                select pg_sleep(0.1);
                select 'hunter2';
                \\endpipeline
                insert into cust values (:id, 'hunter2');
                """);
        assertThat(start(ofPostgres("pgbench"), "-n", "-t", 1, "-M", "extended", "-f", "extended.sql")
                        .status())
                .isNotZero();

        List<String> expected = List.of(
                "create table cust (id int primary key deferrable initially deferred, name text) OK",
                "copy cust from stdin OK",
                "select name, ?, ? from cust where id in (?, -?) OK",
                "select * from missing 42P01",
                "select name from cust where id = $1 OK",
                "select pg_sleep(?) OK",
                "select ? OK",
                "insert into cust values ($1, ?) 23505");
        assertBothSides(tracer, expected);
        assertThat(server.err().lines().filter(line -> line.matches(".*LOG: +(statement|execute).*")))
                .hasSameSizeAs(expected);
        assertThat(seconds(tracer.trace().all("request", "select pg_sleep(?)").getFirst()))
                .isGreaterThan(0.1);
    }

    @Test
    void mariadbWithTextAndPreparedStatements() throws Exception {
        Path data = Files.createDirectories(folder.resolve("data/shop")).getParent();
        Job server = start(
                "mariadbd",
                "--no-defaults",
                "--user=root",
                "--datadir=" + data,
                "--socket=" + folder + "/server.sock",
                "--skip-networking",
                "--skip-grant-tables",
                "--skip-innodb",
                "--default-storage-engine=MyISAM",
                "--general-log",
                "--general-log-file=" + folder + "/general.log");
        server.until("ready", () -> server.err().contains("ready for connections"));
        Job tracer = tracedRelay("relay.sock", "server.sock");
        Files.writeString(folder.resolve("rows"), "1\thunter2\n2\thunter2\n");
        Files.writeString(folder.resolve("client.pl"), """
                use DBI;
                my $db = DBI->connect("dbi:MariaDB:shop;mariadb_socket=relay.sock;mariadb_local_infile=1;mariadb_multi_statements=1",
                                      "root", "hunter2", {PrintError => 0}) or die;
                $db->do("create table cust (id int, name text)");
                $db->do("load data local infile 'rows' into table cust");
                $db->selectall_arrayref(q{select name, "hunter2", 'a\\\\' hunter2' from `cust` where id > 0x0 # hunter2});
                $db->do("select 1; select sleep(0.1)");
                $db->do("select * from missing");
                my $find = $db->prepare("select name from cust where id = ?", {mariadb_server_prepare => 1});
                $find->execute($_) and $find->fetchall_arrayref for 1, 2;
                $db->ping;
                """.replace("\\\\'", "\\'"));
        start("perl", "client.pl").succeeds();

        tracer.until("seen the ping twice", () -> tracer.out().split("COM_PING\",\"status", -1).length == 3);
        Trace trace = stopped(tracer).whole();
        assertThat(outcomes(made(trace))).isEqualTo(outcomes(served(trace)));
        assertThat(outcomes(served(trace)))
                .endsWith(
                        "create table cust (id int, name text) OK",
                        "load data local infile ? into table cust OK",
                        "select name, ?, ? from `cust` where id > ? OK",
                        "select ?; select sleep(?) OK",
                        "select * from missing 1146",
                        "PREPARE select name from cust where id = ? OK",
                        "select name from cust where id = ? OK",
                        "select name from cust where id = ? OK",
                        "COM_PING OK");
        assertThat(seconds(trace.all("request", "select ?; select sleep(?)").getFirst()))
                .isGreaterThan(0.1);
        assertThat(trace.lines().toString()).doesNotContain("hunter2");
        // The server logs no ping.
        assertThat(Job.read(folder.resolve("general.log"))
                        .lines()
                        .filter(line -> line.matches(".*\\d (Query|Prepare|Execute)\t.*")))
                .hasSize(served(trace).size() - 1);
    }

    @Test
    void redisInBothOfItsVersions() throws Exception {
        redis("--requirepass", "hunter2");
        Job tracer = tracedRelay("relay.sock", "redis.sock");
        String commands =
                "auth hunter2\nset a hunter2\nlpush a b\nhello 3\nhset h a hunter2\nhgetall h\nget none\nmulti\nget a\nexec\n";
        Files.writeString(folder.resolve("commands"), commands);
        start("sh", "-c", "redis-cli -s relay.sock <commands").succeeds();

        tracer.until("seen the last twice", () -> tracer.out().split("EXEC\",\"status", -1).length == 3);
        Trace trace = stopped(tracer).whole();
        assertThat(outcomes(made(trace))).isEqualTo(outcomes(served(trace)));
        assertThat(outcomes(served(trace)))
                .filteredOn(outcome -> !outcome.startsWith("COMMAND"))
                .containsExactly(
                        "AUTH OK",
                        "SET OK",
                        "LPUSH WRONGTYPE",
                        "HELLO OK",
                        "HSET OK",
                        "HGETALL OK",
                        "GET OK",
                        "MULTI OK",
                        "GET OK",
                        "EXEC OK");
        assertThat(trace.lines().toString()).doesNotContain("hunter2");
    }

    @Test
    void redisCountsWhatItsPipelinesHaveSent() throws Exception {
        Job server = redis();
        Job tracer = attach("-p", server.pid(), "-e", "redis", "-s");
        start("redis-benchmark", "-s", "redis.sock", "-t", "set,lpush,lrange_100", "-n", 4000, "-P", 16, "-d", 10, "-q")
                .succeeds();
        // These bytes would overflow the buffers if they were copied.
        start("redis-benchmark", "-s", "redis.sock", "-t", "set,get", "-n", 500, "-c", 2, "-d", 1_000_000, "-q")
                .succeeds();
        String statistics = start("redis-cli", "-s", "redis.sock", "info", "commandstats")
                .succeeds()
                .out();

        Trace trace = stopped(tracer).whole();
        for (String command : List.of("SET", "GET", "LPUSH", "LRANGE")) {
            JsonNode row = trace.all("summary", command).getFirst();
            assertThat(row.get("errors").asInt()).isZero();
            assertThat(statistics).containsIgnoringCase("cmdstat_" + command + ":calls=" + row.get("count") + ",");
        }
    }

    @Test
    void aReplyToACommandFromBeforeTheTraceGoesToNoOther() throws Exception {
        Job server = redis();
        try (SocketChannel client = SocketChannel.open(UnixDomainSocketAddress.of(folder.resolve("redis.sock")))) {
            BufferedReader replies = new BufferedReader(Channels.newReader(client, UTF_8));
            client.write(UTF_8.encode("PING\r\nBLPOP queue 0\r\n"));
            assertThat(replies.readLine()).isEqualTo("+PONG");
            Job tracer = attach("-p", server.pid(), "-e", "redis");
            client.write(UTF_8.encode("*1\r\n$3\r\nGET\r\n"));
            start("redis-cli", "-s", "redis.sock", "lpush", "queue", "a").succeeds();
            assertThat(replies.lines().anyMatch(line -> line.startsWith("-ERR")))
                    .isTrue();
            client.write(UTF_8.encode("PING\r\n"));

            assertThat(outcomes(served(stopped(tracer, 3).whole())))
                    .containsExactlyInAnyOrder(
                            "LPUSH OK",
                            "GET <its response could not be told from those of earlier requests>",
                            "PING OK");
        }
    }

    @Test
    void httpIsTheSameInAnyPieces() throws Exception {
        nginx();
        Job tracer = tracedRelay("relay.sock", "nginx.sock");
        List<String> options = List.of("--unix-socket", "relay.sock", "--compressed");
        get(options, "http://any/small?hunter2", "http://any/zipped/small", "http://any/fail");
        get(List.of(options, "-d", "hunter2", "-H", "Transfer-Encoding: chunked"), "http://any/proxied/small");
        get(List.of(options, "--http1.0"), "http://any/zipped/small");

        assertBothSides(
                tracer,
                List.of(
                        "GET /small 200",
                        "GET /zipped/small 200",
                        "GET /fail 503",
                        "POST /proxied/small 405",
                        "GET /zipped/small 200"));
    }

    @Test
    void soIsHttp2() throws Exception {
        nginx();
        Job tracer = tracedRelay("relay.sock", "http2.sock");
        List<String> options = List.of("--unix-socket", "relay.sock", "--http2-prior-knowledge");
        get(options, "http://any/small?hunter2");
        get(options, "http://any/fail");
        get(List.of(options, "-d", "hunter2"), "http://any/proxied/small");

        assertBothSides(tracer, List.of("GET /small 200", "GET /fail 503", "POST /proxied/small 405"));
    }

    /** Only a namespace of its own has port 53 free. */
    private Job dnsmasq() throws IOException {
        Files.writeString(folder.resolve("resolv.conf"), "nameserver 127.0.0.1\n");
        String server = "ip link set lo up && mount --bind resolv.conf /etc/resolv.conf && exec dnsmasq --no-daemon"
                + " --conf-file=/dev/null --no-resolv --log-queries --local=/test/ --host-record=shop.test,10.0.0.1,::2";
        Job dnsmasq = start("unshare", "--net", "--mount", "sh", "-c", server);
        return dnsmasq.until("ready", () -> dnsmasq.err().contains("started"));
    }

    @Test
    void dnsOnAStreamCanComeByteByByte() throws Exception {
        String client = """
                import socket
                server = socket.create_connection(("127.0.0.1", 53))
                for name in b"shop", b"none":
                    for byte in bytes.fromhex("001b00070100000100000000000004") + name + b"\\4test\\0\\0\\1\\0\\1":
                        server.send(bytes([byte]))
                    for _ in range(server.recv(1)[0] * 256 + server.recv(1)[0]):
                        server.recv(1)
                """;
        Trace trace = trace("-e", "dns", "nsenter", "-t", dnsmasq().pid(), "--net", PYTHON, "-c", client);
        assertThat(outcomes(made(trace.whole()))).containsExactly("A shop.test NOERROR", "A none.test NXDOMAIN");
    }

    /** The C library asks for both kinds of address in one sendmmsg. */
    @Test
    void dnsInDatagramsAndOnAStream() throws Exception {
        Job dnsmasq = dnsmasq();
        Job tracer = attach("-p", dnsmasq.pid(), "-e", "dns", "--prometheus", ":0");
        String client =
                "getent ahosts shop.test; getent ahostsv4 missing.test.; RES_OPTIONS=use-vc getent ahostsv4 shop.test";
        Trace ofClient = trace(
                "-e",
                "dns",
                "nsenter",
                "-t",
                dnsmasq.pid(),
                "--net",
                "--mount",
                "--root",
                "sh",
                "-c",
                "ip addr add 10.9.9.9 dev lo; ip addr add fd00::9 dev lo; " + client);

        List<String> expected = List.of(
                "A shop.test NOERROR", "AAAA shop.test NOERROR", "A missing.test NXDOMAIN", "A shop.test NOERROR");
        String target = Prometheus.targetOf(tracer);
        tracer.until(
                "counting the failure",
                () -> Prometheus.scrape(target)
                                .sum(
                                        "dns_server_lookup_duration_seconds_count",
                                        "dns_question_type=\"A\"",
                                        "error_type=\"NXDOMAIN\"")
                        == 1);
        Trace ofServer = stopped(tracer, expected.size()).whole();
        assertThat(outcomes(made(ofClient.whole()))).containsExactlyInAnyOrderElementsOf(expected);
        assertThat(outcomes(served(ofServer))).containsExactlyInAnyOrderElementsOf(expected);
        assertThat(made(ofClient))
                .map(query -> query.get("peer").asText())
                .isEqualTo(Collections.nCopies(4, "127.0.0.1:53"));
        assertThat(dnsmasq.err().lines().filter(line -> line.contains("query[")))
                .hasSameSizeAs(expected);
    }
}
