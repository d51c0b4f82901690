package dev.dowse;

import dev.dowse.abi.Abi;
import dev.dowse.capture.Capture;
import dev.dowse.capture.OrphanedPatches;
import dev.dowse.capture.WaitingCommand;
import dev.dowse.decode.Decoder;
import dev.dowse.event.MapSnapshot;
import dev.dowse.export.ExportedTrace;
import dev.dowse.export.Outlets;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.script.compile.ScriptCompiler;
import dev.dowse.language.script.model.Listing;
import dev.dowse.language.script.run.ScriptOutput;
import dev.dowse.language.script.syntax.AttachPoint;
import dev.dowse.language.script.syntax.Clause;
import dev.dowse.language.script.syntax.ScriptParser;
import dev.dowse.language.script.syntax.ScriptText;
import dev.dowse.language.script.syntax.Statement;
import dev.dowse.linux.sys.Child;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.Plan;
import dev.dowse.plan.Scope;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A program in bpftrace's language. It is immutable.
 *
 * {@snippet :
 * Script script = Script.parse("sizes", "uprobe:libc:malloc { @ = hist(arg0); }", List.of());
 * try (Script.Running running = script.attach(Request.builder().target(Target.process(4711)).build())) {
 *     running.writeTo(System.out);
 * }
 * }
 *
 * <p>The request gives the target, and how to capture: children, returns, debug files, the buffer, a time limit, and
 * who is warned. It must ask for no events, stacks, summary or profile of its own, and choose among no events.
 */
public final class Script {
    private static final int USUAL_TEXT_LIMIT = 63;
    private static final int USUAL_MAP_KEYS = 1 << 14;
    private static final int MOST_MAP_KEYS = 1 << 20;

    private final ScriptText text;
    private final List<Clause> clauses;
    private final int textLimit;
    private final int mapKeys;

    /** How a script's output is written. */
    public enum Option {
        JSON,
        /** Leaves out the line that counts the probes. */
        QUIET
    }

    private Script(ScriptText text, List<Clause> clauses, int textLimit, int mapKeys) {
        this.text = text;
        this.clauses = clauses;
        this.textLimit = textLimit;
        this.mapKeys = mapKeys;
    }

    /**
     * Parses a script. {@code name} is what messages call it, and {@code parameters} are {@code $1} and on.
     *
     * @throws RequestException if its syntax is wrong
     */
    public static Script parse(String name, String program, List<String> parameters) {
        ScriptText text = new ScriptText(name, program, parameters);
        return new Script(text, ScriptParser.parse(text), USUAL_TEXT_LIMIT, USUAL_MAP_KEYS);
    }

    /** Sets how many bytes {@code str()} takes; 63 by default. */
    public Script withStringLimit(int bytes) {
        if (bytes < 1 || bytes > Abi.MAX_TEXT) {
            throw new RequestException("the string limit is " + bytes + "; give 1 to " + Abi.MAX_TEXT);
        }
        return new Script(text, clauses, bytes, mapKeys);
    }

    /** Sets how many keys each map has room for; 16,384 by default. Each bucket of a histogram takes one. */
    public Script withMapKeys(int keys) {
        if (keys < 1 || keys > MOST_MAP_KEYS) {
            throw new RequestException("the number of keys is " + keys + "; give 1 to " + MOST_MAP_KEYS);
        }
        return new Script(text, clauses, textLimit, keys);
    }

    /** Whether the script watches any process. It does not if it has only BEGIN, END and intervals. */
    public boolean watchesProcesses() {
        return clauses.stream().flatMap(clause -> clause.points().stream()).anyMatch(AttachPoint::hasThread);
    }

    /** What {@code cat()} may be given, as far as that is known before the script runs. */
    Stream<String> namesToCat() {
        return clauses.stream().flatMap(clause -> namesToCat(clause.body()));
    }

    private Stream<String> namesToCat(List<Statement> statements) {
        return statements.stream().flatMap(statement -> switch (statement) {
            case Statement.Branch branch -> Stream.concat(namesToCat(branch.then()), namesToCat(branch.otherwise()));
            case Statement.Evaluation(int _, Syntax.Call call)
            when call.function().equals("cat") ->
                call.arguments().stream()
                        .flatMap(argument -> argument instanceof Syntax.Text literal
                                ? Stream.of(literal.bytes().toStringUtf8())
                                : text.parameters().stream());
            default -> Stream.empty();
        });
    }

    /**
     * Starts the script, and returns once BEGIN has run and every probe is live.
     *
     * @throws RequestException if the script has a mistake, or names something that does not exist
     * @throws TraceException if the host does not allow it
     */
    public Running attach(Request request) {
        return TraceException.guard(() -> start(request, null));
    }

    /** Like {@link #attach}, and then lets a command run, as {@link Tracer#launch} does. */
    public Running launch(Request request, Command command) {
        Running running = TraceException.guard(() -> start(request, command.waiting()));
        command.release(running::close);
        return running;
    }

    private Running start(Request request, @Nullable WaitingCommand command) {
        requireOnlyCapture(request);
        Capability.requireEssential();
        Child child = command == null ? null : command.child();
        ScriptCompiler compiler = new ScriptCompiler(
                text,
                clauses,
                request,
                child == null ? OptionalInt.empty() : OptionalInt.of(child.pid()),
                textLimit,
                mapKeys);
        Scope scope = Scope.of(request, Optional.ofNullable(command).map(WaitingCommand::launch));
        OrphanedPatches.remove(scope, request.tuning());
        Plan plan = Plan.of(request, scope, compiler);
        return new Running(plan, compiler.listing(), Capture.start(plan, child));
    }

    private static void requireOnlyCapture(Request request) {
        Request bare = Request.builder().build();
        if (!request.selection().isEmpty()
                || !request.details().equals(bare.details())
                || !request.time().equals(bare.time())
                || !request.mode().equals(bare.mode())) {
            throw new RequestException(
                    "a script says itself what to take, chooses its hits by its predicates and ends by exit();"
                            + " give its request only the target and the limits");
        }
    }

    /** A script whose probes are live. One thread takes its output, once; any may stop or close it. */
    public static final class Running implements AutoCloseable {
        private final Plan plan;
        private final Listing listing;
        private final Capture capture;
        private final AtomicBoolean consumed = new AtomicBoolean();
        private volatile @Nullable Outlets outlets;

        private Running(Plan plan, Listing listing, Capture capture) {
            this.plan = plan;
            this.listing = listing;
            this.capture = capture;
        }

        /** Has the maps of numbers exported as metrics, while the output is taken. Call it before that. */
        public Running alsoExportTo(Exporter exporter) {
            if (consumed.get() || outlets != null) {
                throw new IllegalStateException("a script gets one exporter, before its output is taken");
            }
            outlets = exporter.outlets();
            return this;
        }

        /**
         * Writes what the script prints, on this thread, until it ends, and then its maps. The request's warnings are
         * told of what was lost or could not be read.
         *
         * @return whether the script has ended itself, with an {@code exit()} outside END
         */
        public boolean writeTo(OutputStream out, Option... options) throws IOException, InterruptedException {
            List<Option> chosen = List.of(options);
            return run(ScriptOutput.printing(
                    listing,
                    capture.scriptState(),
                    chosen.contains(Option.JSON),
                    chosen.contains(Option.QUIET),
                    out,
                    plan.request().tuning().warnings()));
        }

        /**
         * Like {@link #writeTo}, but it gives the maps as values and prints nothing: a map at each {@code print()} of
         * it, and then every map at the end.
         */
        public boolean forEachMap(Consumer<? super MapSnapshot> receiver) throws InterruptedException {
            try {
                return run(ScriptOutput.reading(
                        listing,
                        capture.scriptState(),
                        receiver,
                        plan.request().tuning().warnings()));
            } catch (IOException e) {
                throw new AssertionError("nothing is written", e);
            }
        }

        private boolean run(ScriptOutput output) throws IOException, InterruptedException {
            if (consumed.getAndSet(true)) {
                throw new IllegalStateException("a script's output can be taken only once");
            }
            try (Outlets.Feeder tap = outlets == null ? null : feederOf(outlets, output)) {
                new Decoder(plan, capture, output, false, Optional.ofNullable(tap)).run(output);
                return capture.scriptState().hasEndedItself();
            } catch (SystemException e) {
                throw TraceException.of(e);
            } finally {
                capture.stop();
            }
        }

        private Outlets.Feeder feederOf(Outlets to, ScriptOutput output) {
            ExportedTrace trace = Exporter.describe(plan, capture);
            return to.feeder(trace, output.exportTo(to.store(), to.resourceOf(trace)));
        }

        /** Ends the script as {@code exit()} does: END runs, and the maps are printed. */
        public void stop() {
            capture.stop();
        }

        /**
         * Detaches everything. A {@link #writeTo} that has not ended throws {@link IllegalStateException}. Closing
         * again does nothing.
         */
        @Override
        public void close() {
            TraceException.run(capture::close);
        }
    }
}
