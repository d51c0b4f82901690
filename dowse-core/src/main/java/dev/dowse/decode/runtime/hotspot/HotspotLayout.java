package dev.dowse.decode.runtime.hotspot;

import dev.dowse.abi.Abi;
import dev.dowse.decode.runtime.TargetMemory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The {@code struct hotspot_layout} of one JVM. Where versions differ, it goes by which fields the JVM has. */
final class HotspotLayout {
    /** The types whose fields are needed. */
    static final Set<String> TYPES = Set.of(
            "Abstract_VM_Version",
            "AbstractInterpreter",
            "CodeBlob",
            "CodeCache",
            "CodeHeap",
            "CompiledMethod",
            "CompressedOops",
            "ConstantPool",
            "ConstMethod",
            "GrowableArray<int>",
            "GrowableArrayBase",
            "JavaCallWrapper",
            "JavaFrameAnchor",
            "JavaThread",
            "Klass",
            "Method",
            "nmethod",
            "PcDesc",
            "StubQueue",
            "StubRoutines",
            "Symbol",
            "VirtualSpace");

    /** From this version on, packed numbers have no byte that is 0. */
    private static final int SKIPS_ZERO = 20;

    private final ByteBuffer fields =
            ByteBuffer.allocate(Abi.HotspotLayout.BYTES).order(ByteOrder.LITTLE_ENDIAN);

    /** Throws {@link TargetMemory.Unreadable} with the name of the first field that the JVM lacks. */
    HotspotLayout(VmStructs vm, int version) {
        putCodeCache(vm);
        putThreads(vm);
        putBlobs(vm);
        putMethods(vm);
        put(Abi.HotspotLayout.LEAST_BYTE, version >= SKIPS_ZERO ? 1 : 0);
    }

    private void putCodeCache(VmStructs vm) {
        fields.putLong(Abi.HotspotLayout.HEAPS, vm.field("CodeCache::_heaps"))
                .putLong(Abi.HotspotLayout.INTERPRETER, vm.field("AbstractInterpreter::_code"))
                .putLong(Abi.HotspotLayout.CALL_STUB_RETURN, vm.field("StubRoutines::_call_stub_return_address"));
        put(Abi.HotspotLayout.LIST_LENGTH, vm.field("GrowableArrayBase::_len"));
        put(Abi.HotspotLayout.LIST_DATA, vm.field("GrowableArray<int>::_data"));
        put(Abi.HotspotLayout.HEAP_START, vm.field("CodeHeap::_memory") + vm.field("VirtualSpace::_low_boundary"));
        put(Abi.HotspotLayout.HEAP_END, vm.field("CodeHeap::_memory") + vm.field("VirtualSpace::_high_boundary"));
        put(Abi.HotspotLayout.HEAP_MAP, vm.field("CodeHeap::_segmap") + vm.field("VirtualSpace::_low_boundary"));
        put(Abi.HotspotLayout.HEAP_SHIFT, vm.field("CodeHeap::_log2_segment_size"));
        put(Abi.HotspotLayout.BLOCK_SIZE, vm.sizeOf("HeapBlock"));
        put(Abi.HotspotLayout.STUBS_START, vm.field("StubQueue::_stub_buffer"));
        put(Abi.HotspotLayout.STUBS_SIZE, vm.field("StubQueue::_buffer_limit"));
    }

    private void putThreads(VmStructs vm) {
        fields.putLong(
                        Abi.HotspotLayout.NARROW_BASE,
                        vm.field("CompressedOops::_base", "CompressedOops::_narrow_oop._base"))
                .putLong(
                        Abi.HotspotLayout.NARROW_SHIFT,
                        vm.field("CompressedOops::_shift", "CompressedOops::_narrow_oop._shift"));
        // Once ZGC has moved a Thread, a handle leads to the old copy until it is used, and the first is used far more.
        put(Abi.HotspotLayout.THREAD_OBJECT, vm.field("JavaThread::_vthread", "JavaThread::_threadObj"));
        put(Abi.HotspotLayout.CARRIER_OBJECT, vm.field("JavaThread::_threadObj"));
        put(Abi.HotspotLayout.STACK_BASE, vm.field("JavaThread::_stack_base"));
        put(Abi.HotspotLayout.STACK_SIZE, vm.field("JavaThread::_stack_size"));
        put(Abi.HotspotLayout.ANCHOR, vm.field("JavaThread::_anchor"));
        put(Abi.HotspotLayout.CALL_ANCHOR, vm.field("JavaCallWrapper::_anchor"));
        put(Abi.HotspotLayout.ANCHOR_SP, vm.field("JavaFrameAnchor::_last_Java_sp"));
        put(Abi.HotspotLayout.ANCHOR_PC, vm.field("JavaFrameAnchor::_last_Java_pc"));
        put(Abi.HotspotLayout.ANCHOR_FP, vm.field("JavaFrameAnchor::_last_Java_fp"));
    }

    private void putBlobs(VmStructs vm) {
        put(Abi.HotspotLayout.NMETHOD_SIZE, vm.sizeOf("nmethod"));
        put(Abi.HotspotLayout.BLOB_NAME, vm.field("CodeBlob::_name"));
        put(Abi.HotspotLayout.HEADER_SIZE, vm.field("CodeBlob::_header_size"));
        put(Abi.HotspotLayout.FRAME_SIZE, vm.field("CodeBlob::_frame_size"));
        put(Abi.HotspotLayout.METHOD, vm.field("nmethod::_method", "CompiledMethod::_method"));
        put(Abi.HotspotLayout.COMPILE_ID, vm.field("nmethod::_compile_id"));
        put(Abi.HotspotLayout.ORIGINAL_PC, vm.field("nmethod::_orig_pc_offset"));
        put(Abi.HotspotLayout.PC_SIZE, vm.sizeOf("PcDesc"));
        put(Abi.HotspotLayout.PC_OFFSET, vm.field("PcDesc::_pc_offset"));
        put(Abi.HotspotLayout.PC_SCOPE, vm.field("PcDesc::_scope_decode_offset"));
        if (vm.has("nmethod::_immutable_data")) {
            long tables = vm.field("nmethod::_immutable_data");
            putPart(Abi.HotspotLayout.CODE, 0, vm.field("CodeBlob::_code_offset"));
            putPart(Abi.HotspotLayout.DEOPT_HANDLER, 0, vm.field("nmethod::_deopt_handler_offset"));
            putPart(Abi.HotspotLayout.HANDLE_DEOPT_HANDLER, 0, vm.field("nmethod::_deopt_mh_handler_offset"));
            putPart(Abi.HotspotLayout.PCS, tables, vm.field("nmethod::_scopes_pcs_offset"));
            putPart(Abi.HotspotLayout.PCS_END, tables, vm.field("nmethod::_scopes_data_offset"));
            putPart(Abi.HotspotLayout.SCOPES, tables, vm.field("nmethod::_scopes_data_offset"));
            putPart(
                    Abi.HotspotLayout.METADATA,
                    vm.field("CodeBlob::_mutable_data"),
                    vm.field("CodeBlob::_relocation_size"));
        } else {
            putPart(Abi.HotspotLayout.CODE, vm.field("CodeBlob::_code_begin"), 0);
            putPart(Abi.HotspotLayout.DEOPT_HANDLER, vm.field("CompiledMethod::_deopt_handler_begin"), 0);
            putPart(Abi.HotspotLayout.HANDLE_DEOPT_HANDLER, vm.field("CompiledMethod::_deopt_mh_handler_begin"), 0);
            putPart(Abi.HotspotLayout.PCS, 0, vm.field("nmethod::_scopes_pcs_offset"));
            putPart(Abi.HotspotLayout.PCS_END, 0, vm.field("nmethod::_dependencies_offset"));
            putPart(Abi.HotspotLayout.SCOPES, vm.field("CompiledMethod::_scopes_data_begin"), 0);
            putPart(Abi.HotspotLayout.METADATA, 0, vm.field("nmethod::_metadata_offset"));
        }
    }

    private void putMethods(VmStructs vm) {
        put(Abi.HotspotLayout.CONST_METHOD, vm.field("Method::_constMethod"));
        put(Abi.HotspotLayout.BYTECODES, vm.sizeOf("ConstMethod"));
        put(Abi.HotspotLayout.BYTECODES_SIZE, vm.field("ConstMethod::_code_size"));
        put(Abi.HotspotLayout.WORDS, vm.field("ConstMethod::_constMethod_size"));
        put(Abi.HotspotLayout.POOL, vm.field("ConstMethod::_constants"));
        put(Abi.HotspotLayout.NAME_INDEX, vm.field("ConstMethod::_name_index"));
        put(Abi.HotspotLayout.FLAGS, vm.field("ConstMethod::_flags", "ConstMethod::_flags._flags"));
        put(Abi.HotspotLayout.POOL_ENTRIES, vm.sizeOf("ConstantPool"));
        put(Abi.HotspotLayout.HOLDER, vm.field("ConstantPool::_pool_holder"));
        put(Abi.HotspotLayout.FILE_INDEX, vm.field("ConstantPool::_source_file_name_index"));
        put(Abi.HotspotLayout.CLASS_NAME, vm.field("Klass::_name"));
        put(Abi.HotspotLayout.SYMBOL_LENGTH, vm.field("Symbol::_length"));
        put(Abi.HotspotLayout.SYMBOL_TEXT, vm.field("Symbol::_body"));
    }

    private void put(int field, long value) {
        fields.putChar(field, (char) value);
    }

    private void putPart(int part, long pointer, long offset) {
        put(part + Abi.BlobPart.POINTER, pointer);
        put(part + Abi.BlobPart.OFFSET, offset);
    }

    /** The value of one of the short fields in {@code Abi.HotspotLayout}. */
    int get(int field) {
        return fields.getChar(field);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof HotspotLayout that && fields.equals(that.fields);
    }

    @Override
    public int hashCode() {
        return fields.hashCode();
    }

    void writeTo(ByteBuffer to) {
        to.put(0, fields.array());
    }
}
