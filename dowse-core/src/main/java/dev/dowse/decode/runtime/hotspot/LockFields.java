package dev.dowse.decode.runtime.hotspot;

import dev.dowse.abi.Abi;
import dev.dowse.binary.elf.Symbols;
import dev.dowse.decode.runtime.TargetMemory;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Where one JVM has what leads from a thread to the lock that it waits for, and on to that lock's owner. The offsets of
 * Java's fields depend on its options, so the JVM has them in static fields, which only its symbols name.
 *
 * @param fields by name: an offset, or a static field's address in the file. Those that the JVM lacks are left out.
 */
record LockFields(Map<String, Long> fields, ZgcLayout singleZgc, ZgcLayout generationalZgc) {
    static final Set<String> TYPES = Set.of(
            "CompressedKlassPointers",
            "java_lang_Class",
            "LockStack",
            "ObjectMonitor",
            "OSThread",
            "Thread",
            "ThreadsList",
            "ThreadsSMRSupport");

    static final String NARROW_REFERENCES = "UseCompressedOops";
    static final String BLOCKER = "_ZN16java_lang_Thread20_park_blocker_offsetE";
    static final String JAVA_THREAD = "_ZN16java_lang_Thread13_eetop_offsetE";
    static final String EXCLUSIVE_OWNER = "_ZN54java_util_concurrent_locks_AbstractOwnableSynchronizer13_owner_offsetE";

    private static final String NARROW_CLASSES = "UseCompressedClassPointers";
    private static final String COMPACT_HEADERS = "UseCompactObjectHeaders";

    static LockFields of(VmStructs vm, Symbols symbols) {
        Map<String, Long> all = new HashMap<>(vm.fields());
        Set<String> names = new HashSet<>(ZgcLayout.SYMBOLS);
        Collections.addAll(
                names, NARROW_REFERENCES, BLOCKER, JAVA_THREAD, EXCLUSIVE_OWNER, NARROW_CLASSES, COMPACT_HEADERS);
        all.putAll(symbols.variables(names));
        return new LockFields(all, new ZgcLayout(vm, all, false), new ZgcLayout(vm, all, true));
    }

    boolean has(String name) {
        return fields.containsKey(name);
    }

    /** The first of some fields that this JVM has. It throws {@link TargetMemory.Unreadable} if it has none. */
    long get(String... alternatives) {
        return VmStructs.firstOf(fields, alternatives);
    }

    /** Writes its parts of the {@code struct hotspot_layout}. */
    void writeTo(ByteBuffer layout) {
        singleZgc.writeTo(layout, Abi.HotspotLayout.SINGLE_ZGC);
        generationalZgc.writeTo(layout, Abi.HotspotLayout.GENERATIONAL_ZGC);
        ByteBuffer to =
                layout.slice(Abi.HotspotLayout.LOCKS, Abi.HotspotLocks.BYTES).order(layout.order());
        try {
            to.putLong(Abi.HotspotLocks.NARROW_REFERENCES, get(NARROW_REFERENCES))
                    .putLong(Abi.HotspotLocks.NARROW_CLASSES, get(NARROW_CLASSES))
                    .putLong(Abi.HotspotLocks.COMPACT_HEADERS, fields.getOrDefault(COMPACT_HEADERS, 0L))
                    .putLong(
                            Abi.HotspotLocks.CLASS_BASE,
                            get("CompressedKlassPointers::_base", "CompressedKlassPointers::_narrow_klass._base"))
                    .putLong(
                            Abi.HotspotLocks.CLASS_SHIFT,
                            get("CompressedKlassPointers::_shift", "CompressedKlassPointers::_narrow_klass._shift"))
                    .putLong(Abi.HotspotLocks.MIRRORED_OFFSET, get("java_lang_Class::_klass_offset"))
                    .putChar(Abi.HotspotLocks.PENDING_MONITOR, (char) get("JavaThread::_current_pending_monitor"))
                    .putChar(Abi.HotspotLocks.WAITING_MONITOR, (char) get("JavaThread::_current_waiting_monitor"))
                    .putChar(Abi.HotspotLocks.MONITOR_OBJECT, (char) get("ObjectMonitor::_object"))
                    .putLong(Abi.HotspotLocks.BLOCKER_OFFSET, get(BLOCKER));
        } catch (TargetMemory.Unreadable e) {
            // The BPF programs go by the last field, and then look for no locks.
        }
    }
}
