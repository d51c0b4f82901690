package dev.dowse.decode.stack;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.decode.wire.Descriptions;
import dev.dowse.linux.proc.ProcessMemory;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.linux.sys.TargetFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * Code in a process.
 *
 * @param offset where {@code start} is in the file
 * @param path as the process knows it; {@link #VDSO}; or empty for code that is in no file
 */
public record Mapping(long start, long end, long offset, String path, Identity identity) {
    static final String VDSO = "[vdso]";

    private static final int COMPARED = 256;

    /**
     * What tells one file's contents from another's at the same path. An inode's number is soon used again, and an
     * overlay changes its high bits.
     */
    record Identity(int inode, long size, long modifiedNanos) {
        static final Identity NONE = new Identity(0, 0, 0);

        static Identity of(Path file) {
            try {
                Map<String, Object> status = Files.readAttributes(file, "unix:ino,size,lastModifiedTime");
                return new Identity(
                        (int) (long) requireNonNull(status.get("ino")),
                        (long) requireNonNull(status.get("size")),
                        ((FileTime) requireNonNull(status.get("lastModifiedTime"))).to(TimeUnit.NANOSECONDS));
            } catch (IOException e) {
                return NONE;
            }
        }
    }

    /** One version of a file: its path and the identity of its contents. */
    record File(String path, Identity identity) {}

    /** Reads a {@code struct mapping}. */
    public static Mapping of(ByteBuffer data, int at, int length) {
        long start = data.getLong(at + Abi.Mapping.START);
        long end = data.getLong(at + Abi.Mapping.END);
        Chunks chunks = new Chunks();
        chunks.add(data, at + Abi.Mapping.BYTES, at + length);
        if (chunks.count() == 0) {
            return new Mapping(start, end, 0, data.getShort(at + Abi.Mapping.IS_VDSO) != 0 ? VDSO : "", Identity.NONE);
        }
        chunks.select(0);
        return new Mapping(
                start,
                end,
                Descriptions.fileOffset(chunks).orElse(0),
                requireNonNull(Descriptions.name(chunks)).text().replace(" (deleted)", ""),
                new Identity(
                        (int) Descriptions.inode(chunks),
                        data.getLong(at + Abi.Mapping.FILE_SIZE),
                        data.getLong(at + Abi.Mapping.MODIFIED)));
    }

    /** A file that its process has yet to map. */
    static Mapping ahead(String path) {
        return new Mapping(0, 0, 0, path, Identity.of(Path.of(path)));
    }

    boolean isAhead() {
        return end == 0;
    }

    /** The code mappings that a process has now. */
    static List<Mapping> of(Task process) {
        Task thread = process.liveThread().orElse(process);
        List<Task.Code> code = thread.code();
        List<Task.Code> all = code.stream().anyMatch(each -> Task.isOwnMemory(each.path())) ? thread.mappings() : code;
        Map<Long, Task.Code> filesByEnd = all.stream()
                .filter(each -> each.path().startsWith("/"))
                .collect(Collectors.toMap(Task.Code::end, each -> each, (first, _) -> first));
        return code.stream()
                .map(each -> Optional.ofNullable(filesByEnd.get(each.start()))
                        .filter(_ -> Task.isOwnMemory(each.path()))
                        .map(before -> of(thread, before).part(each.start(), each.end()))
                        .filter(original -> original.isCopiedIn(
                                thread, linkOf(thread, requireNonNull(filesByEnd.get(each.start())))))
                        .orElseGet(() -> of(thread, each)))
                .toList();
    }

    private static Path linkOf(Task thread, Task.Code code) {
        return Files.exists(code.link()) ? code.link() : Path.of(thread.file("root") + code.path());
    }

    private static Mapping of(Task thread, Task.Code code) {
        boolean isFile = code.path().startsWith("/");
        return new Mapping(
                code.start(),
                code.end(),
                code.offset(),
                isFile || code.path().equals(VDSO) ? code.path() : "",
                isFile ? Identity.of(linkOf(thread, code)) : Identity.NONE);
    }

    /** Whether the process's memory here starts as the file does, as it does once code has been moved to huge pages. */
    private boolean isCopiedIn(Task thread, Path file) {
        try (Descriptor opened = TargetFiles.tryToOpen(file).orElse(null)) {
            return opened != null
                    && ProcessMemory.read(thread, start, COMPARED)
                            .filter(copy -> !Arrays.equals(copy, new byte[COMPARED]))
                            .filter(copy ->
                                    opened.readAt(offset, COMPARED).rewind().equals(ByteBuffer.wrap(copy)))
                            .isPresent();
        } catch (SystemException e) {
            return false;
        }
    }

    File file() {
        return new File(path, identity);
    }

    public boolean isFile() {
        return path.startsWith("/");
    }

    /** Some compilers keep their code in a file in memory. */
    boolean mayBeGenerated() {
        return path.isEmpty() || path.startsWith("/memfd:") || path.equals("/dev/zero");
    }

    public boolean isJvm() {
        return path.endsWith("/libjvm.so");
    }

    Mapping part(long from, long to) {
        return new Mapping(from, to, offset + from - start, path, identity);
    }
}
