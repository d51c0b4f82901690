package dev.dowse;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.capture.Capture;
import dev.dowse.capture.OrphanedPatches;
import dev.dowse.capture.WaitingCommand;
import dev.dowse.decode.Decoder;
import dev.dowse.event.MapSnapshot;
import dev.dowse.export.ExportedTrace;
import dev.dowse.export.Outlets;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.script.compile.ScriptCompiler;
import dev.dowse.language.script.model.Listing;
import dev.dowse.language.script.run.ScriptOutput;
import dev.dowse.language.script.syntax.AttachPoint;
import dev.dowse.language.script.syntax.Config;
import dev.dowse.language.script.syntax.Program;
import dev.dowse.language.script.syntax.ScriptParser;
import dev.dowse.language.script.syntax.ScriptText;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.Plan;
import dev.dowse.plan.Scope;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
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
    private final ScriptText text;
    private final Program program;

    /** How a script's output is written. */
    public enum Option {
        JSON,
        /** Leaves out the line that counts the probes. */
        QUIET,
        /** Leaves out what {@code warnf()} says. */
        NO_WARNINGS
    }

    /**
     * What a {@link #check} has found.
     *
     * @param refusals each mistake, and each probe that does not exist
     * @param unchecked the probes that cannot be looked for without privileges
     */
    public record Findings(List<RequestException> refusals, List<String> unchecked) {}

    private Script(ScriptText text, Program program) {
        this.text = text;
        this.program = program;
    }

    /**
     * Parses a script. {@code name} is what messages call it. {@code parameters} are {@code $1} and on, and the options
     * that its {@code getopt()} reads.
     *
     * @throws RequestException if its syntax is wrong
     */
    public static Script parse(String name, String program, List<String> parameters) {
        ScriptText text = new ScriptText(name, program, parameters);
        return new Script(text, ScriptParser.parse(text).orRefusal(text));
    }

    /** Like {@link #parse}, but it keeps the mistakes for {@link #check}. A script that has one does not start. */
    public static Script draft(String name, String program, List<String> parameters) {
        ScriptText text = new ScriptText(name, program, parameters);
        return new Script(text, ScriptParser.parse(text));
    }

    /** Sets a variable of the {@code config} block, in place of what the script says. */
    public Script withConfig(String name, String value) {
        try {
            return new Script(text, program.withConfig(program.config().with(0, name, value)));
        } catch (ExpressionException e) {
            throw new RequestException(requireNonNull(e.getMessage()), e);
        }
    }

    /** Takes the variables of the {@code config} block from an environment, where they begin with {@code BPFTRACE_}. */
    public Script withEnvironment(Map<String, String> environment) {
        Script script = this;
        for (Map.Entry<String, String> variable : environment.entrySet()) {
            if (variable.getKey().startsWith("BPFTRACE_") && Config.hasEffect(variable.getKey())) {
                script = script.withConfig(variable.getKey(), variable.getValue());
            }
        }
        return script;
    }

    /** Sets how many bytes {@code str()} takes; 1,023 by default. A string that is cut so gets no trailer. */
    public Script withStringLimit(int bytes) {
        if (bytes < 1 || bytes > Abi.MAX_TEXT) {
            throw new RequestException("the string limit is " + bytes + "; give 1 to " + Abi.MAX_TEXT);
        }
        return new Script(text, program.withConfig(program.config().withTextLimit(bytes)));
    }

    /** Sets how many keys each map has room for; 16,384 by default. Each bucket of a histogram takes one. */
    public Script withMapKeys(int keys) {
        if (keys < 1 || keys > Config.MOST_MAP_KEYS) {
            throw new RequestException("the number of keys is " + keys + "; give 1 to " + Config.MOST_MAP_KEYS);
        }
        return withConfig("max_map_keys", Integer.toString(keys));
    }

    /** Whether the script watches any process. It does not if it has only {@code begin}, {@code end} and intervals. */
    public boolean watchesProcesses() {
        return program.points().anyMatch(AttachPoint::hasThread);
    }

    /** What {@code cat()} may be given, as far as that is known before the script runs. */
    Stream<String> namesToCat() {
        return program.callsOf("cat")
                .flatMap(call -> call.arguments().stream())
                .flatMap(argument -> argument instanceof Syntax.Text literal
                        ? Stream.of(literal.bytes().toStringUtf8())
                        : text.parameters().stream());
    }

    /** Looks for all that would keep the script from starting. Nothing is attached, and no privileges are needed. */
    public Findings check(Request request) {
        return TraceException.guard(() -> findings(request, null));
    }

    /** Like {@link #check(Request)}, for a command. The command is not let run. */
    public Findings check(Request request, Command command) {
        return TraceException.guard(() -> findings(request, command.waiting()));
    }

    private Findings findings(Request request, @Nullable WaitingCommand command) {
        requireOnlyCapture(request);
        boolean seesKernel = Capability.hasEssential();
        Predicate<AttachPoint.Code> isSought =
                code -> seesKernel || !code.kind().isInKernel();
        ScriptCompiler compiler = ScriptCompiler.checking(subject(request, command), isSought);
        List<RequestException> refusals =
                new ArrayList<>(program.mistakes().stream().map(text::refusal).toList());
        Scope scope = scope(request, command);
        try {
            Plan.of(request, scope, compiler);
            refusals.addAll(compiler.refusals());
        } catch (RequestException e) {
            refusals.addAll(compiler.refusals());
            refusals.add(e);
        }
        return new Findings(
                List.copyOf(refusals),
                program.points()
                        .filter(point -> point instanceof AttachPoint.Code code && !isSought.test(code))
                        .map(AttachPoint::name)
                        .distinct()
                        .toList());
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
        program.orRefusal(text);
        requireOnlyCapture(request);
        Capability.requireEssential();
        ScriptCompiler compiler = new ScriptCompiler(subject(request, command));
        Scope scope = scope(request, command);
        OrphanedPatches.remove(scope, request.tuning());
        Plan plan = Plan.of(request, scope, compiler);
        Capture capture = Capture.start(plan, command == null ? null : command.child());
        if (command == null && hasNothingToWaitFor(request)) {
            capture.stop();
        }
        return new Running(plan, compiler.listing(), capture);
    }

    /** With {@code END} in capitals, a script is from the time when bpftrace waited for Ctrl-C before it ran that. */
    private boolean hasNothingToWaitFor(Request request) {
        return request.targeting().target().orElse(null) instanceof Target.Machine
                && request.tuning().timeLimit().isEmpty()
                && program.points()
                        .allMatch(point -> point instanceof AttachPoint.Edge
                                && !point.name().equals("END"));
    }

    private ScriptCompiler.Subject subject(Request request, @Nullable WaitingCommand command) {
        return new ScriptCompiler.Subject(
                text,
                program,
                command == null
                        ? OptionalInt.empty()
                        : OptionalInt.of(command.child().pid()),
                request.tuning().returns() != Request.Returns.TRAMPOLINE);
    }

    private static Scope scope(Request request, @Nullable WaitingCommand command) {
        return Scope.of(request, Optional.ofNullable(command).map(WaitingCommand::launch));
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
        private volatile int exitStatus;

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
                    !chosen.contains(Option.NO_WARNINGS),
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
                exitStatus = capture.scriptState().exitStatus();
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

        /** What the script gave to {@code exit()}, once its output has been taken; otherwise 0. */
        public int exitStatus() {
            return exitStatus;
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
