package example;

import dev.dowse.Tracer;
import dev.dowse.event.Event;
import dev.dowse.request.Request;
import dev.dowse.request.Target;

/** Watch PID: who allocates a megabyte or more in a running process, and which files it opens, until it ends. */
public final class Watch {
    private Watch() {}

    public static void main(String[] args) throws InterruptedException {
        Request request = Request.builder()
                .target(Target.process(Integer.parseInt(args[0])))
                .event("openat")
                .event("call:libc:malloc(size=arg0) if arg0 >= 1M")
                .userStacks()
                .build();
        try (Tracer tracer = Tracer.attach(request)) {
            IO.println("watching");
            tracer.forEach(event -> {
                switch (event) {
                    case Event.Syscall open -> IO.println(open.args().get("filename") + " = " + open.outcome());
                    case Event.Call malloc -> IO.println(malloc.args() + " in " + malloc.origin().stack().orElseThrow());
                    case Event.Lost lost -> IO.println("events are missing: " + lost.reason());
                    default -> {}
                }
            });
        }
    }
}
