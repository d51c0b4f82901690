package dev.dowse.binary.elf;

/** The addresses of one function, or of one part of it. */
public record Extent(long start, long end) {
    public boolean contains(long address) {
        return address >= start && address < end;
    }
}
