package dev.dowse.binary;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** What makes two paths the same file. */
public record FileId(long device, long inode) {
    public static FileId of(Path path) throws IOException {
        Map<String, Object> status = Files.readAttributes(path, "unix:dev,ino");
        return new FileId((long) requireNonNull(status.get("dev")), (long) requireNonNull(status.get("ino")));
    }
}
