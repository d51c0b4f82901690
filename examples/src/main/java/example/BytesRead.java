package example;

import dev.dowse.Command;
import dev.dowse.Script;
import dev.dowse.event.MapSnapshot;
import dev.dowse.request.Request;
import java.util.List;

/** BytesRead COMMAND...: how many bytes each of a command's programs has read, from a script's map. */
public final class BytesRead {
    private BytesRead() {}

    public static void main(String[] args) throws InterruptedException {
        String program = "tracepoint:syscalls:sys_exit_read /args->ret > 0/ { @bytes[comm] = sum(args->ret); }";
        Script script = Script.parse("reads", program, List.of());
        try (Command command = Command.of(args);
                Script.Running running = script.launch(Request.builder().build(), command)) {
            running.forEachMap(map -> {
                for (MapSnapshot.Entry entry : map.entries()) {
                    IO.println(entry.key().getFirst() + " read " + entry.value());
                }
            });
        }
    }
}
