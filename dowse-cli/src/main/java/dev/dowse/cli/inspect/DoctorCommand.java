package dev.dowse.cli.inspect;

import dev.dowse.Host;
import dev.dowse.cli.console.ExitStatus;
import dev.dowse.cli.options.Version;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;

@CommandLine.Command(
        name = "doctor",
        description = "Try what dowse needs on this host, and say how to mend what is missing.",
        footer = {
            "",
            "It exits with 0 if dowse can trace here, and otherwise with 125.",
            "",
            "Examples:",
            "  sudo dowse doctor",
            "  dowse doctor                           which capabilities does this user lack?"
        },
        mixinStandardHelpOptions = true,
        versionProvider = Version.class)
public final class DoctorCommand implements Callable<Integer> {
    @Override
    public Integer call() {
        List<Host.Check> checks = Host.check();
        for (Host.Check check : checks) {
            String state =
                    switch (check.state()) {
                        case WORKS -> "ok";
                        case MISSING -> check.required() ? "MISSING" : "missing";
                        case UNTRIED -> "not tried";
                    };
            System.out.printf("%-10s %-22s %s%n", state, check.name(), check.detail());
        }
        boolean usable = checks.stream().allMatch(check -> !check.required() || check.state() == Host.State.WORKS);
        System.out.println(
                usable ? "\ndowse can trace here." : "\ndowse cannot trace here until what is MISSING is mended.");
        return usable ? 0 : ExitStatus.OWN_FAILURE;
    }
}
