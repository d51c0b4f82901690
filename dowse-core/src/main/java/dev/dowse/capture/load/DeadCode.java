package dev.dowse.capture.load;

import static java.util.Objects.requireNonNull;

import dev.dowse.linux.sys.Libelf;
import dev.dowse.linux.sys.Memory;
import dev.dowse.plan.Plan;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Points the calls of functions that a plan has no use for at a stub, so that libbpf does not link them. The verifier
 * passes over all of a program several times before it finds what is dead, and before Linux 6.8 it checks a global
 * function even if only dead code calls it.
 */
final class DeadCode {
    private static final String STEP = "step_";
    private static final List<String> FOR_STACKS = List.of(
            "stack_call",
            "send_parked_stack",
            "find_runtime",
            "walk_stack",
            "copy_stack",
            "find_cached_stack",
            "identify_runtime_stack",
            "begin_own_walk",
            "leave_out_repeats");
    private static final List<String> FOR_LEAKS = List.of(
            "identify_taker",
            "end_allocation",
            "give_block",
            "end_pairing",
            "close_descriptors",
            "note_exec_of_holder");
    private static final List<String> FOR_TLS = List.of("begin_tls_call", "end_tls_call");
    private static final List<String> FOR_TIME = List.of("finish_timeline", "end_wait");
    private static final List<String> FOR_EXPRESSIONS = List.of("take_user_steps", "take_kernel_steps");

    // An Elf64_Sym and an Elf64_Rel, in words of 32 bits.
    private static final int SYMBOL_WORDS = 6;
    private static final int SYMBOL_VALUE = 2;
    private static final int GLOBAL_FUNCTION = 0x12;
    private static final int RELOCATION_WORDS = 4;
    private static final int RELOCATION_SYMBOL = 3;
    private static final int SHT_REL = 9;

    private final IntBuffer image;
    private final int[] entries;
    private final Map<String, Integer> symbols = new HashMap<>();

    /** For each global function's symbol, the words of the image that name it in a relocation of code. */
    private final Map<Integer, List<Integer>> calls = new HashMap<>();

    DeadCode(ByteBuffer bytes, List<Libelf.Section> sections) {
        image = bytes.asIntBuffer();
        List<Libelf.Section> relocations = sections.stream()
                .filter(section -> section.type() == SHT_REL && !section.name().matches("\\.rel\\.(BTF|debug).*"))
                .toList();
        Libelf.Section table = sections.get(relocations.getFirst().link());
        int names = (int) sections.get(table.link()).offset();
        entries = wordsOf(table);
        boolean[] isFunction = new boolean[entries.length / SYMBOL_WORDS];
        for (int index = 0; index < isFunction.length; index++) {
            isFunction[index] = (entries[index * SYMBOL_WORDS + 1] & 0xff) == GLOBAL_FUNCTION;
            if (isFunction[index]) {
                symbols.put(Memory.stringIn(bytes, names + entries[index * SYMBOL_WORDS]), index);
            }
        }
        for (Libelf.Section section : relocations) {
            int[] words = wordsOf(section);
            for (int at = RELOCATION_SYMBOL; at < words.length; at += RELOCATION_WORDS) {
                if (isFunction[words[at]]) {
                    calls.computeIfAbsent(words[at], _ -> new ArrayList<>())
                            .add((int) section.offset() / Integer.BYTES + at);
                }
            }
        }
    }

    private int[] wordsOf(Libelf.Section section) {
        int[] words = new int[(int) section.size() / Integer.BYTES];
        image.get((int) section.offset() / Integer.BYTES, words);
        return words;
    }

    void leaveOutFor(Plan plan) {
        if (!plan.followsMappings()) {
            replace(
                    symbols.keySet().stream()
                            .filter(name -> name.startsWith(STEP))
                            .toList(),
                    "step_nowhere");
            replace(List.of("report_code"), "left_out");
        }
        if (!plan.takesStacks() && !plan.followsMappings()) {
            replace(FOR_STACKS, "left_out");
        }
        if (!plan.findsLeaks() && plan.script().isEmpty()) {
            replace(FOR_LEAKS, "left_out");
        }
        if (!plan.readsTls() && plan.script().isEmpty()) {
            replace(FOR_TLS, "left_out");
        }
        if (!plan.timing().isOn()) {
            replace(FOR_TIME, "left_out");
        }
        if (!plan.evaluates() && plan.script().isEmpty()) {
            replace(FOR_EXPRESSIONS, "left_out");
        }
    }

    private void replace(List<String> functions, String stub) {
        for (String function : functions) {
            calls.getOrDefault(symbolOf(function), List.of()).forEach(at -> image.put(at, symbolOf(stub)));
        }
    }

    /** Where a global function is in its section. */
    int offsetOf(String function) {
        return entries[symbolOf(function) * SYMBOL_WORDS + SYMBOL_VALUE];
    }

    private int symbolOf(String function) {
        return requireNonNull(symbols.get(function), function);
    }
}
