package dev.dowse.output.text;

import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Totals;
import dev.dowse.event.Value;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import dev.dowse.wording.Durations;
import dev.dowse.wording.Setting;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Collects forks, execs and exits, and at the end prints who ran what. Other events go on to a text output. */
public final class TreeSink implements EventSink {
    /** Bounds the memory. */
    private static final int MAX_PROCESSES = 200_000;

    private static final int MAX_COMMAND = 2000;
    private static final int MAX_INDENT = 400;

    private static final class Node {
        final int pid;
        final long start;
        final boolean startSeen;
        final List<Node> children = new ArrayList<>();
        String command;
        boolean hasExecuted;
        Event.@Nullable Exit exit;

        Node(int pid, long start, boolean startSeen, String command) {
            this.pid = pid;
            this.start = start;
            this.startSeen = startSeen;
            this.command = command;
        }
    }

    private record Line(Node node, String indent, String branch, String continuation) {}

    private final EventSink rest;
    private final OutputStream stream;
    private final TextBuffer out;
    private final List<Node> roots = new ArrayList<>();
    private final Map<Integer, Node> running = new HashMap<>();

    private long began;
    private int count;

    public TreeSink(EventSink rest, OutputStream stream, boolean colour) {
        this.rest = rest;
        this.stream = stream;
        this.out = new TextBuffer(colour);
    }

    @Override
    public void start(Start start) throws IOException {
        began = start.timeNanos();
        rest.start(start);
    }

    @Override
    public void nesting(SpanView call) throws IOException {
        rest.nesting(call);
    }

    @Override
    public void event(Event event) throws IOException {
        switch (event) {
            case Event.Fork(Origin origin, int pid) -> {
                Node parent = node(origin, false);
                add(new Node(pid, origin.timeNanos(), true, "[fork of " + origin.comm() + "]"), parent.children);
            }
            case Event.Exec exec -> {
                Node node = node(exec.origin(), true);
                String command = commandLine(exec.argv());
                node.command = cut(node.hasExecuted ? node.command + " => " + command : command);
                node.hasExecuted = true;
            }
            case Event.Exit exit -> {
                node(exit.origin(), false).exit = exit;
                running.remove(exit.origin().pid());
            }
            case Event.Signal _ -> {}
            case Event.InThread _, Event.Lost _, Event.Notice _, Event.Summary _, Event.Profile _, Event.Report _ ->
                rest.event(event);
        }
    }

    /** A process that is first seen as it calls exec is timed from there; any other was already running. */
    private Node node(Origin origin, boolean startsNow) {
        Node node = running.get(origin.pid());
        if (node == null) {
            node = new Node(origin.pid(), startsNow ? origin.timeNanos() : began, startsNow, origin.comm());
            add(node, roots);
        }
        return node;
    }

    private void add(Node node, List<Node> siblings) {
        running.put(node.pid, node);
        if (++count <= MAX_PROCESSES) {
            siblings.add(node);
        }
    }

    private static String commandLine(Value argv) {
        return switch (argv) {
            case Value.Cut(Value start) -> commandLine(start) + "...";
            case Value.Array(List<Value> words) ->
                words.stream().map(TreeSink::commandLine).collect(Collectors.joining(" "));
            case Value.Text(String word) -> isBare(word) ? word : "'" + word.replace("'", "'\\''") + "'";
            case Value.Bytes bytes ->
                Label.ofBytes(bytes.toByteArray(), 0, bytes.hex().length() / 2).text();
            default -> "<unavailable>";
        };
    }

    private static boolean isBare(String word) {
        return !word.isEmpty()
                && word.chars().allMatch(c -> Character.isLetterOrDigit(c) || "-_=+/.,:@%".indexOf(c) >= 0);
    }

    private static String cut(String command) {
        return command.length() > MAX_COMMAND ? command.substring(0, MAX_COMMAND) + "..." : command;
    }

    @Override
    public void end(Totals totals) throws IOException {
        rest.flush();
        out.style(TextBuffer.Style.NAME).ascii(columns("pid", "start", "wall", "cpu", "status") + "command");
        out.plain().put('\n');
        Deque<Line> lines = new ArrayDeque<>();
        roots.forEach(root -> lines.add(new Line(root, "", "", "")));
        while (!lines.isEmpty()) {
            Line line = lines.pop();
            write(line);
            String indent = line.indent().length() < MAX_INDENT ? line.indent() + line.continuation() : line.indent();
            boolean last = true;
            for (Node child : line.node().children.reversed()) {
                lines.push(new Line(child, indent, last ? "`- " : "|- ", last ? "   " : "|  "));
                last = false;
            }
            out.drainTo(stream);
        }
        if (count > MAX_PROCESSES) {
            out.ascii("and " + (count - MAX_PROCESSES) + " later processes; " + Setting.JSON + " lists them all\n");
        }
        out.drainTo(stream);
        rest.end(totals);
    }

    private void write(Line line) {
        Node node = line.node();
        Event.Exit exit = node.exit;
        String pid = Integer.toString(node.pid);
        String start = node.startSeen ? Durations.format(node.start - began) : "-";
        if (exit == null) {
            out.ascii(columns(pid, start, "-", "-", "running"));
        } else {
            String wall =
                    (node.startSeen ? "" : ">") + Durations.format(exit.origin().timeNanos() - node.start);
            String status = exit.signal().orElseGet(() -> "exit " + exit.code().orElseThrow());
            if (exit.code().orElse(1) != 0) {
                out.style(TextBuffer.Style.FAILURE);
            }
            out.ascii(columns(pid, start, wall, Durations.format(exit.cpuNanos()), status))
                    .plain();
        }
        out.ascii(line.indent() + line.branch()).text(node.command).put('\n');
    }

    private static String columns(String pid, String start, String wall, String cpu, String status) {
        return String.format("%7s %9s %9s %9s  %-9s ", pid, start, wall, cpu, status);
    }

    @Override
    public void span(SpanView span) throws IOException {
        rest.span(span);
    }

    @Override
    public void flush() throws IOException {
        rest.flush();
    }
}
