package dev.dowse.output.ctf;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;

/** A piece's metadata, and the declarations that are still to be written to it. */
final class MetadataWriter {
    final AppendedFile file;
    private final ByteArrayOutputStream unwritten = new ByteArrayOutputStream();
    private boolean crossesPages;

    MetadataWriter(AppendedFile file) {
        this.file = file;
    }

    /**
     * Adds a declaration. Blanks go before it if they keep it within one page. Gives how many bytes the file will grow
     * by.
     */
    int declare(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        int rest = Layout.restOfPage(file.size() + unwritten.size());
        int blanks = bytes.length > rest && bytes.length <= Layout.PAGE ? rest : 0;
        crossesPages |= bytes.length > Layout.PAGE;
        unwritten.writeBytes(" ".repeat(blanks).getBytes(UTF_8));
        unwritten.writeBytes(bytes);
        return blanks + bytes.length;
    }

    void write() throws IOException {
        if (crossesPages) {
            file.appendWhole(ByteBuffer.wrap(unwritten.toByteArray()));
        } else if (unwritten.size() > 0) {
            file.append(ByteBuffer.wrap(unwritten.toByteArray()));
        }
        unwritten.reset();
        crossesPages = false;
    }
}
