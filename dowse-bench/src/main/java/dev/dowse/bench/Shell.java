package dev.dowse.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/** Runs lines in a scratch folder. They have the variables that scripts/bench exports. */
record Shell(Path folder) {
    private ProcessBuilder builder(String line) {
        return new ProcessBuilder("sh", "-c", line).directory(folder.toFile()).redirectErrorStream(true);
    }

    /** Starts a command, whose process this then is. */
    Process start(String command) throws IOException {
        return builder("exec " + command)
                .redirectOutput(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    /** Gives its output. */
    String run(String line, Map<String, String> variables) throws IOException, InterruptedException {
        ProcessBuilder builder = builder(line);
        builder.environment().put("OUT", "out");
        builder.environment().putAll(variables);
        Process process = builder.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.waitFor() != 0) {
            throw new IOException("'" + line + "' failed:\n" + output);
        }
        return output;
    }
}
