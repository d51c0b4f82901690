package dev.dowse.decode.syscall;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.abi.Abi;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.request.Request;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class SyscallTableTest {
    private final SyscallTable table = SyscallTable.get();

    @Test
    void everyRowParsesAndItsPlanFits() {
        ByteBuffer plan = ByteBuffer.allocate(Abi.Plan.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        int variants = 0;
        for (SyscallTable.Entry entry : table.entries()) {
            Signature signature = table.signature(entry.id());
            for (Signature form : Stream.concat(Stream.of(signature), signature.variants().values().stream())
                    .toList()) {
                assertThat(form.name().text()).isEqualTo(entry.name());
                assertThat(form.parameters())
                        .extracting(parameter -> parameter.name().text())
                        .doesNotHaveDuplicates();
                form.plan(Request.MAX_STRING_LIMIT, true).writeTo(plan, 0);
            }
            variants += signature.variants().size();
        }
        assertThat(variants).isBetween(1, Abi.MAX_VARIANTS);
    }

    @Test
    void everyNameInTheHandWrittenTablesIsASyscall() {
        Set<String> names =
                table.entries().stream().map(SyscallTable.Entry::name).collect(Collectors.toSet());
        assertThat(names).containsAll(table.decodedInDepth());
        table.groupNames().forEach(group -> assertThat(names).containsAll(table.group(group)));
    }

    @Test
    void theManualListsTheCallsThatAreDecodedInDepth() throws IOException {
        String manual = Files.readString(Path.of("../docs/syscalls.md"));
        String section =
                manual.substring(manual.indexOf("## Calls decoded in depth")).split("\n## ", 2)[0];
        List<String> listed = section.lines()
                .filter(line -> line.startsWith("| ") && !line.startsWith("| family"))
                .flatMap(line -> Arrays.stream(line.split("\\|", -1)[2].strip().split(" ", -1)))
                .toList();
        assertThat(listed)
                .containsExactlyInAnyOrderElementsOf(table.decodedInDepth())
                .hasSizeGreaterThan(120);
    }

    /** Whatever is in the registers and in memory, each argument gets exactly one value. */
    @Test
    void anyCallWithAnyDataDecodes() {
        Random random = new Random(1);
        Chunks chunks = new Chunks();
        Invocation call = new Invocation(chunks, new RandomMemory(random), 32);
        ByteBuffer span = ByteBuffer.allocate(Abi.Span.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        for (SyscallTable.Entry entry : table.entries()) {
            List<Integer> commands =
                    List.copyOf(table.signature(entry.id()).variants().keySet());
            for (int round = 0; round < 20 + 20 * commands.size(); round++) {
                chunks.clear();
                for (int i = 0; i < Abi.ARGUMENTS; i++) {
                    long value = !commands.isEmpty() && i < 2 ? commands.get(round % commands.size()) : awkward(random);
                    span.putLong(Abi.Span.ARGS + i * Long.BYTES, value);
                    byte[] output = bytes(random, 512);
                    chunks.add(value, Abi.CHUNK_EXIT, output, output.length);
                }
                span.putInt(Abi.Span.ID, entry.id() % Abi.COMPAT_BASE).putLong(Abi.Span.RESULT, awkward(random));
                span.put(Abi.Span.FLAGS, (byte) (entry.id() < Abi.COMPAT_BASE ? 0 : Abi.SPAN_COMPAT));
                call.load(span, 0);
                assertThat(ValueBuilder.fields(call::writeArguments).fields())
                        .as(entry.name())
                        .hasSize(call.signature().parameters().length);
            }
        }
    }

    private static long awkward(Random random) {
        return random.nextBoolean() ? random.nextInt(-5, 70) : random.nextLong() >> random.nextInt(64);
    }

    private static byte[] bytes(Random random, int size) {
        ByteBuffer words = ByteBuffer.allocate(size + Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        while (words.position() < size) {
            words.putLong(awkward(random));
        }
        return Arrays.copyOf(words.array(), size);
    }

    private record RandomMemory(Random random) implements Invocation.Surroundings {
        @Override
        public @Nullable Label descriptor(int number) {
            return null;
        }

        @Override
        public void fetch(long address, int size, Chunks into) {
            if (!into.find(address, Abi.CHUNK_ENTRY) && Math.floorMod(address, 5) != 0) {
                into.add(address, Abi.CHUNK_ENTRY, bytes(random, size), size);
            }
        }

        @Override
        public @Nullable ExecutedProgram executed() {
            return null;
        }

        @Override
        public String whyMissing() {
            return "left out";
        }
    }
}
