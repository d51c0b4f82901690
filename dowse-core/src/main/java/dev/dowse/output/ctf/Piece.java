package dev.dowse.output.ctf;

import java.io.IOException;

/** The writers of a piece that is open. */
record Piece(PieceWriter file, StackWriter stacks, SpanWriter spans, EventWriter events, ProfileWriter profiles) {
    static Piece begin(AppendedFile.Maker files, Description description) throws IOException {
        PieceWriter file = new PieceWriter(files, description);
        StackWriter stacks = new StackWriter(file);
        return new Piece(
                file,
                stacks,
                new SpanWriter(file, stacks),
                new EventWriter(file, stacks),
                new ProfileWriter(file, stacks));
    }
}
