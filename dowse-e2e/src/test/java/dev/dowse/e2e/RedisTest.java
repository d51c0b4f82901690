package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Trace;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;

/** A real server under load, attached while it runs. */
class RedisTest extends EndToEnd {
    @Test
    void everyCommandAndEveryReplyIsSeen() throws Exception {
        int requests = 20_000;
        Job server = start("redis-server", "--port", 0, "--unixsocket", folder + "/redis.sock", "--save", "");
        server.until("listening", () -> Files.exists(folder.resolve("redis.sock")));
        Job tracer = attach("-p", server.pid(), "-e", "call:redis-server:setCommand,write");
        start("redis-benchmark", "-s", "redis.sock", "-t", "set", "-n", requests, "-q")
                .succeeds();
        Trace trace = tracer.signal("INT").succeeds().trace().whole();

        assertThat(start("redis-cli", "-s", "redis.sock", "info", "commandstats")
                        .succeeds()
                        .out())
                .contains("cmdstat_set:calls=" + trace.all("call", "setCommand").size() + ",");
        assertThat(trace.all("syscall", "write"))
                .filteredOn(write -> write.at("/args/buf").asText().equals("+OK\r\n"))
                .hasSize(requests)
                .allMatch(write -> write.get("descriptors").toString().contains(folder + "/redis.sock"));
    }
}
