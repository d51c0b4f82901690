package dev.dowse.decode.runtime.hotspot;

import dev.dowse.abi.Abi;
import dev.dowse.decode.runtime.TargetMemory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.Set;
import java.util.function.IntToLongFunction;

/**
 * The {@code struct zgc_layout} of one kind of ZGC: where it notes the new places of the objects that it has moved. JDK 21
 * to 23 have both kinds, and spell the one without generations with an X.
 */
final class ZgcLayout {
    static final Set<String> TYPES = Set.of(
            "XAttachedArrayForForwarding",
            "XForwarding",
            "XForwardingTable",
            "XGranuleMapForForwarding",
            "XHeap",
            "XVirtualMemory",
            "ZAttachedArrayForForwarding",
            "ZForwarding",
            "ZForwardingTable",
            "ZGranuleMapForForwarding",
            "ZHeap",
            "ZVirtualMemory");

    private static final String X_HEAP = "_ZN5XHeap5_heapE";
    private static final String Z_HEAP = "_ZN5ZHeap5_heapE";
    private static final String YOUNG = "_ZN11ZGeneration6_youngE";
    private static final String OLD = "_ZN11ZGeneration4_oldE";

    static final Set<String> SYMBOLS = Set.of(
            "ZAddressBadMask",
            "XAddressBadMask",
            "ZPointerLoadBadMask",
            "ZAddressOffsetMask",
            "XAddressOffsetMask",
            "ZPointerRemappedYoungMask",
            "ZPointerRemappedOldMask",
            X_HEAP,
            Z_HEAP,
            YOUNG,
            OLD);

    /** The JVM's tables leave out where a generation has its forwarding table. It follows four words. */
    private static final int TABLE_IN_GENERATION = 32;

    /** Generational ZGC keeps an address above one of these bits, of which one is set. */
    private static final long COLOURS = 0xf000;

    private static final int ADDRESS_BITS = 47;

    private final ByteBuffer fields = ByteBuffer.allocate(Abi.ZgcLayout.BYTES).order(ByteOrder.LITTLE_ENDIAN);

    /** {@code known} has the JVM's fields, and those of {@link #SYMBOLS} that it has. */
    ZgcLayout(VmStructs vm, Map<String, Long> known, boolean isGenerational) {
        String kind = !isGenerational && known.containsKey("XAddressBadMask") ? "X" : "Z";
        fields.putLong(
                Abi.ZgcLayout.BAD_COLOURS,
                known.getOrDefault(isGenerational ? "ZPointerLoadBadMask" : kind.concat("AddressBadMask"), 0L));
        try {
            long table = isGenerational ? TABLE_IN_GENERATION : sum(known, kind, "Heap::_forwarding_table");
            fields.putLong(
                            Abi.ZgcLayout.PAGES,
                            table + sum(known, kind, "ForwardingTable::_map", "GranuleMapForForwarding::_map"))
                    .putLong(Abi.ZgcLayout.START, sum(known, kind, "Forwarding::_virtual", "VirtualMemory::_start"))
                    .putLong(Abi.ZgcLayout.SHIFT, sum(known, kind, "Forwarding::_object_alignment_shift"))
                    .putLong(
                            Abi.ZgcLayout.LENGTH,
                            sum(known, kind, "Forwarding::_entries", "AttachedArrayForForwarding::_length"))
                    .putLong(Abi.ZgcLayout.ENTRIES, vm.sizeOf(kind.concat("Forwarding")))
                    .putLong(Abi.ZgcLayout.OFFSET_MASK, sum(known, kind, "AddressOffsetMask"));
            if (isGenerational) {
                fields.putLong(Abi.ZgcLayout.GOOD_IN_YOUNG, sum(known, kind, "PointerRemappedYoungMask"))
                        .putLong(Abi.ZgcLayout.GOOD_IN_OLD, sum(known, kind, "PointerRemappedOldMask"))
                        .putLong(Abi.ZgcLayout.OLD, VmStructs.firstOf(known, OLD))
                        .putLong(Abi.ZgcLayout.YOUNG, VmStructs.firstOf(known, YOUNG));
            } else {
                fields.putLong(Abi.ZgcLayout.YOUNG, VmStructs.firstOf(known, kind.equals("X") ? X_HEAP : Z_HEAP));
            }
        } catch (TargetMemory.Unreadable e) {
            // Without the last field, a stale reference leads nowhere.
        }
    }

    /** Adds up a field and those within it. Each name lacks the letter of its kind of ZGC. */
    private static long sum(Map<String, Long> known, String kind, String... names) {
        long sum = 0;
        for (String name : names) {
            sum += VmStructs.firstOf(known, kind.concat(name));
        }
        return sum;
    }

    void writeTo(ByteBuffer to, int at) {
        to.put(at, fields.array());
    }

    static boolean isGenerational(long reference) {
        return reference >>> ADDRESS_BITS != 0;
    }

    static long withoutColour(long reference) {
        return isGenerational(reference)
                ? reference >>> (Long.numberOfTrailingZeros(reference & COLOURS) + 1)
                : reference;
    }

    /** Where the object of a reference is now; 0 if that is not known. It must agree with follow_reference in BPF. */
    long follow(long reference, TargetMemory process, long bias) {
        IntToLongFunction global = field -> fields.getLong(field) == 0 ? 0 : process.word(bias + fields.getLong(field));
        long address = withoutColour(reference);
        if ((reference & global.applyAsLong(Abi.ZgcLayout.BAD_COLOURS)) == 0) {
            return address;
        } else if (fields.getLong(Abi.ZgcLayout.YOUNG) == 0) {
            return 0;
        }
        long offset = address & global.applyAsLong(Abi.ZgcLayout.OFFSET_MASK);
        IntToLongFunction tableIn = generation ->
                process.word(process.word(global.applyAsLong(generation) + fields.getLong(Abi.ZgcLayout.PAGES))
                        + (offset >>> Abi.ZGC_GRANULE_SHIFT) * Long.BYTES);
        boolean isYoung = fields.getLong(Abi.ZgcLayout.OLD) == 0
                || (reference & global.applyAsLong(Abi.ZgcLayout.GOOD_IN_OLD)) != 0;
        boolean mayBeYoung = (reference & global.applyAsLong(Abi.ZgcLayout.GOOD_IN_YOUNG)) == 0
                && (~reference & Abi.ZGC_REMEMBERED) != 0;
        long table = isYoung || mayBeYoung ? tableIn.applyAsLong(Abi.ZgcLayout.YOUNG) : 0;
        if (table == 0 && !isYoung) {
            table = tableIn.applyAsLong(Abi.ZgcLayout.OLD);
        }
        return table == 0 ? address : lookUp(address, offset, table, process);
    }

    /** An object of an emptied page that has no entry has not been copied yet. */
    private long lookUp(long address, long offset, long table, TargetMemory process) {
        long index = (offset - process.word(table + fields.getLong(Abi.ZgcLayout.START)))
                >>> (int) process.word(table + fields.getLong(Abi.ZgcLayout.SHIFT));
        long mask = process.word(table + fields.getLong(Abi.ZgcLayout.LENGTH)) - 1;
        for (int probe = 0; probe < Abi.ZGC_MOST_PROBES; probe++) {
            long slot = (hash((int) index) + probe) & mask;
            long entry = process.word(table + fields.getLong(Abi.ZgcLayout.ENTRIES) + slot * Long.BYTES);
            if (entry == 0) {
                return address;
            } else if (entry >>> Abi.ZGC_INDEX_SHIFT == index) {
                return address - offset + ((entry & ((1L << Abi.ZGC_INDEX_SHIFT) - 1)) >>> 1);
            }
        }
        return 0;
    }

    private static int hash(int index) {
        int key = (index << 15) - index - 1;
        key = (key ^ (key >>> 12)) * 5;
        key = (key ^ (key >>> 4)) * 2057;
        return key ^ (key >>> 16);
    }
}
