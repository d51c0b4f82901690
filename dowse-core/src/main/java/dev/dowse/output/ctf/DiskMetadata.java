package dev.dowse.output.ctf;

import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.TrustedLinks;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.jspecify.annotations.Nullable;

/** A piece's metadata on disk. It appears with its first part, since babeltrace2 refuses a file that is empty. */
final class DiskMetadata implements AppendedFile {
    private final Folder folder;
    private final Path piece;
    private @Nullable DiskFile file;

    DiskMetadata(Folder folder, Path piece) {
        this.folder = folder;
        this.piece = piece;
    }

    @Override
    public long size() {
        return file == null ? 0 : file.size();
    }

    @Override
    public void append(ByteBuffer text) throws IOException {
        if (file == null) {
            appendWhole(text);
        } else {
            file.append(text);
        }
    }

    /** A longer copy is made under a name that readers pass over, and then takes the file's place. */
    @Override
    public void appendWhole(ByteBuffer text) throws IOException {
        try (Descriptor place = TrustedLinks.reach(piece)) {
            Path draft = place.path().resolve(Layout.METADATA_DRAFT);
            DiskFile copy = new DiskFile(folder.create(piece.resolve(Layout.METADATA_DRAFT)));
            try {
                if (file != null) {
                    copyAll(file, copy);
                }
                copy.append(text);
                Files.move(draft, draft.resolveSibling(Layout.METADATA), StandardCopyOption.ATOMIC_MOVE);
            } catch (IOException e) {
                try (FileChannel _ = copy.channel) {
                    Files.deleteIfExists(draft);
                }
                throw e;
            }
            close();
            file = copy;
        }
    }

    private static void copyAll(DiskFile from, DiskFile to) throws IOException {
        ByteBuffer block = ByteBuffer.allocate(1 << 16);
        while (from.channel.read(block.clear(), to.size()) > 0) {
            to.append(block.flip());
        }
    }

    @Override
    public void close() throws IOException {
        if (file != null) {
            file.channel.close();
        }
    }
}
