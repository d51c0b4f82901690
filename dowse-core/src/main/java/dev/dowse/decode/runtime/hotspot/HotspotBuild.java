package dev.dowse.decode.runtime.hotspot;

import dev.dowse.abi.Abi;
import dev.dowse.decode.runtime.CodeRecord;
import dev.dowse.decode.runtime.RuntimeBuild;
import dev.dowse.decode.runtime.RuntimeCode;
import dev.dowse.decode.runtime.RuntimeLocks;
import dev.dowse.decode.runtime.TargetMemory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One build of HotSpot. */
record HotspotBuild(HotspotLayout layout, LockFields lockFields) implements RuntimeBuild {
    /** A thread that asks for a collection, or finds no room, waits in VMThread::execute until that has been done. */
    private static final Map<String, String> WORK = Map.ofEntries(
            Map.entry("ObjectMonitor::enter", "monitor"),
            Map.entry("ObjectMonitor::enter_with_contention_mark", "monitor"),
            Map.entry("ObjectMonitor::EnterI", "monitor"),
            Map.entry("ObjectMonitor::enter_internal", "monitor"),
            Map.entry("ObjectMonitor::ReenterI", "monitor"),
            Map.entry("ObjectMonitor::reenter_internal", "monitor"),
            Map.entry("JVM_MonitorWait", "Object.wait"),
            Map.entry("SafepointSynchronize::block", "safepoint"),
            Map.entry("JVM_GC", "GC"),
            Map.entry("G1CollectedHeap::do_collection_pause", "GC"),
            Map.entry("G1CollectedHeap::collect", "GC"),
            Map.entry("ZPageAllocator::alloc_page_stall", "GC"),
            Map.entry("ShenandoahController::handle_alloc_failure", "GC"),
            Map.entry("ShenandoahControlThread::handle_alloc_failure", "GC"),
            Map.entry("VM_GC_Operation::doit_prologue", "GC"));

    @Override
    public int kind() {
        return Abi.RUNTIME_HOTSPOT;
    }

    @Override
    public String language() {
        return "Java";
    }

    @Override
    public void writeLayout(ByteBuffer fields) {
        layout.writeTo(fields);
        lockFields.writeTo(fields);
    }

    @Override
    public Optional<RuntimeLocks> locks(TargetMemory process, long bias) {
        return Optional.of(new JavaLocks(lockFields, process, bias));
    }

    @Override
    public RuntimeCode read(CodeRecord record) {
        if (record.kind() == Abi.CODE_FUNCTION) {
            return new JavaMethod(layout, record.memory(), record.subject());
        }
        ByteBuffer scopes = record.own();
        List<RuntimeCode.Call> calls = new ArrayList<>();
        for (int at = 0; at + Abi.Scope.BYTES <= scopes.limit(); at += Abi.Scope.BYTES) {
            boolean isInlined = at + Abi.Scope.BYTES < scopes.limit();
            record.known()
                    .apply(scopes.getLong(at + Abi.Scope.CODE))
                    .at(scopes.getInt(at + Abi.Scope.POSITION))
                    .forEach(call -> calls.add(isInlined ? call.inlined() : call));
        }
        List<RuntimeCode.Call> all = List.copyOf(calls);
        return _ -> all;
    }

    @Override
    public Optional<String> workIn(String function) {
        return Optional.ofNullable(WORK.get(function));
    }

    @Override
    public boolean generatesCode() {
        return true;
    }
}
