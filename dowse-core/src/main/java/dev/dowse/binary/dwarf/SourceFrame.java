package dev.dowse.binary.dwarf;

import dev.dowse.linux.sys.DwarfLines;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Where one function is in its source. All but the last of those at an address are inlined.
 *
 * @param file empty if it is not known
 * @param line 0 if it is not known
 */
public record SourceFrame(String function, String file, int line) {
    /** The frames at an address, innermost first; empty without debug information. */
    public static List<SourceFrame> at(DebugInfo info, long address) {
        return info.functionAt(address)
                .map(function -> {
                    Optional<DwarfLines.Row> row = function.unit().rowAt(address);
                    return from(
                            function.chainAt(address).getLast(),
                            row.map(DwarfLines.Row::file).orElse(""),
                            row.map(DwarfLines.Row::line).orElse(0));
                })
                .orElse(List.of());
    }

    /**
     * The frames at a spot, whose instruction can belong to another line or function. {@code file} is that of a line's
     * spot.
     */
    public static List<SourceFrame> at(Spot spot, Optional<String> file) {
        return spot.instance()
                .map(copy -> {
                    Optional<DwarfLines.Row> row = spot.isFunctionEntry()
                            ? copy.unit().rowsByAddress().getOrDefault(spot.address(), List.of()).stream()
                                    .findFirst()
                            : copy.unit().rowAt(spot.address()).filter(found -> spot.view() == Spot.LAST_VIEW);
                    return from(
                            copy,
                            file.or(() -> row.map(DwarfLines.Row::file)).orElseGet(copy.function()::file),
                            spot.line() > 0
                                    ? spot.line()
                                    : row.map(DwarfLines.Row::line).orElseGet(copy.function()::line));
                })
                .orElse(List.of());
    }

    private static List<SourceFrame> from(Instance innermost, String innerFile, int innerLine) {
        List<SourceFrame> frames = new ArrayList<>();
        String file = innerFile;
        int line = innerLine;
        for (Instance copy = innermost; copy != null; copy = copy.parent()) {
            if (!copy.isRestOfParent()) {
                frames.add(new SourceFrame(copy.function().name().plain(), file, line));
                file = copy.callFile();
                line = copy.callLine();
            }
        }
        return frames;
    }
}
