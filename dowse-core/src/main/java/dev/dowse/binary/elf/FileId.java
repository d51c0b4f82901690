package dev.dowse.binary.elf;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Map;

/** What makes two paths the same file, with the same content as far as its status tells. */
public record FileId(long device, long inode, long size, FileTime modified) {
    public static FileId of(Path path) throws IOException {
        Map<String, Object> status = Files.readAttributes(path, "unix:dev,ino,size,lastModifiedTime");
        return new FileId(
                (long) requireNonNull(status.get("dev")),
                (long) requireNonNull(status.get("ino")),
                (long) requireNonNull(status.get("size")),
                (FileTime) requireNonNull(status.get("lastModifiedTime")));
    }

    /** Whether two ids are of the same file, whatever has been written to it in between. */
    public boolean isSameFileAs(FileId other) {
        return device == other.device && inode == other.inode;
    }
}
