package dev.dowse.cli.session;

import dev.dowse.cli.console.Interruptions;
import dev.dowse.cli.options.Subcommands;
import dev.dowse.launcher.Launcher;
import dev.dowse.request.RequestException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import picocli.CommandLine;
import picocli.CommandLine.Option;

@CommandLine.Command(
        name = "session",
        description = "Trace in the background, with LTTng's workflow.",
        synopsisSubcommandLabel = "COMMAND",
        footer = {
            "",
            "Examples:",
            "  dowse session create web -o ./web-trace -p 4711",
            "  dowse session enable-event --syscall openat,close",
            "  dowse session enable-event -e 'call:libc:malloc if size > 1M'",
            "  dowse session start",
            "  dowse session stop && dowse session view && dowse session destroy",
            "",
            "'dowse session COMMAND --help' has more."
        })
public final class SessionCommand implements Callable<Integer> {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = CommandLine.ScopeType.INHERIT,
            description = "Show this.")
    @SuppressWarnings("unused")
    private boolean help;

    /** Makes the session command. It gets its subcommands only if it is the command that the arguments name. */
    public static CommandLine of(Launcher launcher, Interruptions interruptions, List<String> arguments) {
        SequencedMap<String, Supplier<Object>> commands = new LinkedHashMap<>();
        commands.put("create", () -> new SessionMaking.Create(launcher));
        commands.put("list", SessionViews.ListAll::new);
        commands.put("status", SessionViews.Status::new);
        commands.put("enable-channel", SessionChannels.Enable::new);
        commands.put("disable-channel", SessionChannels.Disable::new);
        commands.put("enable-event", SessionEvents.Enable::new);
        commands.put("disable-event", SessionEvents.Disable::new);
        commands.put("add-context", SessionChannels.AddContext::new);
        commands.put("track", SessionTracking.Track::new);
        commands.put("untrack", SessionTracking.Untrack::new);
        commands.put("start", SessionSwitches.Start::new);
        commands.put("stop", SessionSwitches.Stop::new);
        commands.put("rotate", SessionSwitches.Rotate::new);
        commands.put("snapshot", SessionSwitches.Snapshot::new);
        commands.put("view", SessionViews.View::new);
        commands.put("destroy", SessionSwitches.Destroy::new);
        commands.put("save", SessionMaking.Save::new);
        commands.put("load", () -> new SessionMaking.Load(launcher, interruptions));
        commands.put("set-session", SessionSwitches.Choose::new);
        commands.put(SessionMaking.SERVE, () -> new SessionMaking.Serve(interruptions));
        if (arguments.isEmpty() || !arguments.getFirst().equals("session")) {
            return new CommandLine(new SessionCommand());
        }
        launcher.dismiss();
        return Subcommands.of(
                new SessionCommand(), commands, arguments.stream().skip(1).findFirst());
    }

    @Override
    public Integer call() {
        throw new RequestException(
                "say what to do, such as 'dowse session create web'; 'dowse session --help' lists the commands");
    }
}
