package dev.dowse.language.script.model;

import dev.dowse.language.script.syntax.Config;
import dev.dowse.language.script.syntax.ScriptText;
import java.util.List;

/**
 * All that is needed to show a compiled script's output.
 *
 * @param probes how many there are, with each function that a wildcard matches counted once
 * @param actions by the ids in their records
 */
public record Listing(
        ScriptText script, Config config, int probes, List<ScriptMap> maps, List<Action> actions, int textLimit) {}
