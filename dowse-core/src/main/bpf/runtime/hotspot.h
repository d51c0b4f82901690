// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Walks HotSpot's frames, which are on the thread's stack among the native ones.
#pragma once
#include "arch/x86_64_hotspot.h"
#include "runtime/hotspot_code.h"
#include "runtime/hotspot_names.h"
#include "runtime/threads.h"

enum {
    LARGEST_FRAME = 1 << 20,
    LARGEST_STUB_FRAME = 4096,
};

// Whether an address can be one to which Java code is returned.
OUTLINED_1(returns_to_java, address)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    return code_heap_of(buffer, address) &&
           (is_in_interpreter(runtime, address) || ends_with_call(peek_word(buffer, address - sizeof(__u64))));
}

static __always_inline enum walk_step go_to_caller(struct runtime_walk *runtime, enum callee callee)
{
    runtime->hotspot.callee = callee;
    return STEP_JAVA;
}

// Adds the present compiled frame, and moves to its caller.
OUTLINED_2(leave_compiled, id, size)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct walk *walk = walk_of(buffer);
    add_frame(buffer, FRAME_RUNTIME, id, 0, walk->sp);
    walk->sp += size;
    if (size > RETURN_ADDRESS_SIZE)
        restore_frame_pointer(buffer, walk, walk->sp - 2 * sizeof(__u64));
    walk->ip = stack_word(buffer, return_address_slot(walk->sp));
    return go_to_caller(runtime, CALLEE_JAVA);
}

// Leaves a stub that has a frame pointer and no size: one that calls Java for native code, or the VM for Java.
STEP(leave_stub)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct walk *walk = walk_of(buffer);
    if (walk->bp - walk->sp > LARGEST_FRAME)
        return give_up(buffer, GAP_UNREADABLE);
    note_dependency(walk, walk->bp_address, walk->bp);
    bool calls_java = runtime->hotspot.callee == CALLEE_JAVA;
    follow_frame_pointer(buffer, walk);
    if (code_heap_of(buffer, walk->ip))
        return go_to_caller(runtime, CALLEE_NATIVE);
    return calls_java ? resume_native(buffer) : give_up(buffer, GAP_BETWEEN_FRAMES);
}

// Moves past the frame at a return address.
STEP(step_java)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct hotspot_layout *layout = hotspot_layout_of(runtime);
    struct walk *walk = walk_of(buffer);
    if (is_in_interpreter(runtime, walk->ip))
        return STEP_JAVA_INTERPRETED;
    if (walk->ip == runtime->hotspot.call_stub_return) {
        runtime->hotspot.anchor = stack_word(buffer, walk->bp + HOTSPOT_CALL_WRAPPER) + layout->call_anchor;
        return leave_stub(buffer);
    }
    __u64 key;
    struct recent_code *recent = recent_entry(runtime, walk->ip, &key);
    if (recent->key == key)
        return leave_compiled(buffer, recent->id, recent->size);
    if (!find_blob(buffer, walk->ip))
        return give_up(buffer, GAP_UNREADABLE);
    __s64 size = (__s32)field_of(runtime->frame, layout->frame_size) * (__s64)sizeof(__u64);
    if (size > LARGEST_FRAME)
        return give_up(buffer, GAP_UNREADABLE);
    if (is_nmethod(runtime)) {
        runtime->hotspot.frame_size = size;
        return size > 0 ? STEP_JAVA_SITE : give_up(buffer, GAP_UNREADABLE);
    }
    if (runtime->hotspot.callee == CALLEE_JAVA) {
        // Only two other stubs are returned to from Java: one for an upcall, and the barrier at which a virtual
        // thread's stack ends while its other frames are in the heap. The frame pointer then leads to the carrier's
        // frames.
        __u32 name = peek_word(buffer, field_of(runtime->frame, layout->blob_name));
        if (name == 0x62757453) { // "Stub"
            add_frame(buffer, FRAME_GAP, 0, GAP_IN_HEAP, walk->sp);
        } else if ((name | 0x20) == 0x61637075) { // "upca" or "Upca"
            // The last field of its blob says where its frame has the anchor. JDK 21's tables leave that out.
            __u16 last_field = field_of(runtime->frame, layout->header_size) - sizeof(__u64);
            runtime->hotspot.anchor = walk->sp + (__u32)field_of(runtime->frame, last_field);
        } else {
            return give_up(buffer, GAP_BETWEEN_FRAMES);
        }
        return leave_stub(buffer);
    }
    if (size <= 0)
        return leave_stub(buffer);
    walk->sp += size;
    restore_frame_pointer(buffer, walk, walk->sp - 2 * sizeof(__u64));
    walk->ip = stack_word(buffer, return_address_slot(walk->sp));
    return go_to_caller(runtime, CALLEE_NATIVE);
}

// Gives a compiled frame its id, and begins to describe it if the tracer does not know that.
STEP(step_java_site)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct hotspot_layout *layout = hotspot_layout_of(runtime);
    struct hotspot_walk *java = &runtime->hotspot;
    struct walk *walk = walk_of(buffer);
    __u64 pc = walk->ip;
    java->is_lasting = java->callee <= CALLEE_JAVA;
    // The JVM has replaced the return address of a frame that is to be deoptimised.
    if (pc == BLOB_PART(buffer, deopt_handler) || pc == BLOB_PART(buffer, handle_deopt_handler)) {
        pc = stack_word(buffer, walk->sp + (__s32)field_of(runtime->frame, layout->original_pc));
        java->is_lasting = false;
    }
    java->scope = java->scope_count = 0;
    __u64 record = 0;
    if (java->callee != CALLEE_FRAMELESS && BLOB_PART(buffer, pcs) != BLOB_PART(buffer, pcs_end)) {
        __s64 offset = pc - BLOB_PART(buffer, code);
        record = find_pc_record(buffer, offset);
        if (java->callee == CALLEE_JAVA && (__s32)peek_word(buffer, record + layout->pc_offset) != offset)
            return give_up(buffer, GAP_UNREADABLE);
        java->scope = record < BLOB_PART(buffer, pcs_end) ? (__u32)peek_word(buffer, record + layout->pc_scope) : 0;
    }
    // The number of its compilation tells this code from any that has had its address.
    java->site =
        code_id(runtime, mix(mix(java->blob, (__u32)field_of(runtime->frame, layout->compile_id)), java->scope));
    java->needs_scopes = !is_code_told(java->site);
    return STEP_JAVA_SCOPE;
}

// Describes the next of the methods that are inlined into each other at a compiled frame's address.
STEP(step_java_scope)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct hotspot_layout *layout = hotspot_layout_of(runtime);
    struct hotspot_walk *java = &runtime->hotspot;
    if (java->needs_scopes) {
        __u64 method = field_of(runtime->frame, layout->method);
        struct scope *scope = &runtime->scopes[java->scope_count++ % MAX_SCOPES];
        scope->position = -1;
        if (java->scope) {
            runtime->cursor = BLOB_PART(buffer, scopes) + java->scope;
            java->scope = next_packed(buffer, layout->least_byte);
            method = peek_word(buffer, BLOB_PART(buffer, metadata) +
                                           (next_packed(buffer, layout->least_byte) - 1) * sizeof(__u64));
            // The bytecode's index is one higher, and -1 stands for the method's entry.
            __u64 index = next_packed(buffer, layout->least_byte);
            scope->position = index ? index - 1 : 0;
        }
        if (!identify_method(buffer, method) || (java->scope && java->scope_count >= MAX_SCOPES))
            return give_up(buffer, GAP_UNREADABLE);
        scope->code = java->method.id;
        if (java->scope && scope->code)
            return STEP_JAVA_SCOPE;
        struct chunk *chunk = (struct chunk *)runtime->excerpts;
        __u64 size = at_most(java->scope_count, MAX_SCOPES) * sizeof(struct scope);
        *chunk = (struct chunk){.size = size};
        bpf_probe_read_kernel(chunk + 1, size, runtime->scopes);
        runtime->excerpts_size = sizeof(*chunk) + size;
        java->site = scope->code ? tell_code(buffer, java->site, CODE_SITE, 0) : 0;
    }
    if (java->site && java->is_lasting && !runtime->wanted_size) {
        __u64 key;
        struct recent_code *recent = recent_entry(runtime, walk_of(buffer)->ip, &key);
        *recent = (struct recent_code){.key = key, .id = java->site, .size = java->frame_size};
    }
    return leave_compiled(buffer, java->site, java->frame_size);
}

// Finds the caller of a thread that the interpreter is taking into a method or out of one. If it does neither, the
// frame at the frame pointer is the thread's own after all.
STEP(step_java_unbuilt)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct walk *walk = walk_of(buffer);
    const __u64 *registers = buffer->record.registers;
    __u64 carried = registers[HOTSPOT_BYTECODE_REGISTER], on_top = stack_word(buffer, walk->sp);
    // On the way in, that register has the caller's stack pointer. On the way out, it gets the return address.
    bool enters = carried - walk->sp < LARGEST_STUB_FRAME, has_popped = code_heap_of(buffer, carried);
    __u64 address = has_popped ? carried : on_top, pointer = enters ? carried : registers[HOTSPOT_SENDER_REGISTER];
    if (enters && !returns_to_java(buffer, address))
        address =
            on_top == walk->bp ? stack_word(buffer, walk->sp + sizeof(__u64)) : registers[HOTSPOT_RETURN_REGISTER];
    if (pointer - walk->sp >= LARGEST_STUB_FRAME || !returns_to_java(buffer, address)) {
        runtime->hotspot.callee = CALLEE_NATIVE;
        return STEP_JAVA_INTERPRETED;
    }
    walk->ip = address;
    walk->sp = pointer;
    return go_to_caller(runtime, CALLEE_JAVA);
}

STEP(step_java_interpreted)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct recent_code *method = &runtime->hotspot.method;
    struct walk *walk = walk_of(buffer);
    bool is_top = runtime->hotspot.callee == CALLEE_NONE;
    __u64 frame = walk->bp, size = frame - walk->sp, carried = buffer->record.registers[HOTSPOT_BYTECODE_REGISTER];
    if (is_top && size < -HOTSPOT_BYTECODE) {
        follow_frame_pointer(buffer, walk);
        walk->sp = size ? stack_word(buffer, frame + HOTSPOT_SENDER_SP) : carried;
        return go_to_caller(runtime, CALLEE_JAVA);
    }
    note_dependency(walk, walk->bp_address, frame);
    __u64 bytecode = stack_word(buffer, frame + HOTSPOT_BYTECODE);
    // A native method has no bytecode, and what its frame has in that place means nothing.
    bool is_frame = size < LARGEST_FRAME && identify_method(buffer, stack_word(buffer, frame + HOTSPOT_METHOD)) &&
                    (bytecode - method->start <= method->size || !method->size);
    if (is_top && is_frame && carried - method->start < method->size)
        bytecode = carried;
    // A frame that has noted its stack pointer is in a call, so the thread may be beyond it.
    else if (is_top && (!is_frame || stack_word(buffer, frame + HOTSPOT_LAST_SP)))
        return STEP_JAVA_UNBUILT;
    if (!is_frame)
        return give_up(buffer, runtime->hotspot.callee == CALLEE_JAVA ? GAP_UNREADABLE : GAP_BETWEEN_FRAMES);
    add_frame(buffer, FRAME_RUNTIME, method->id, method->size ? bytecode - method->start : 0, walk->sp);
    __u64 sender = stack_word(buffer, frame + HOTSPOT_SENDER_SP);
    follow_frame_pointer(buffer, walk);
    // A method handle drops arguments, which leaves the caller's stack pointer a little below the callee's frame.
    if (sender - frame + LARGEST_STUB_FRAME > LARGEST_FRAME)
        return give_up(buffer, GAP_UNREADABLE);
    walk->sp = sender;
    return go_to_caller(runtime, CALLEE_JAVA);
}

// Moves past the frame in which the thread was interrupted, which may be only partly there.
STEP(step_java_top)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct hotspot_walk *java = &runtime->hotspot;
    struct walk *walk = walk_of(buffer);
    java->callee = CALLEE_NONE;
    forgo_cache(walk);
    if (is_in_interpreter(runtime, walk->ip))
        return STEP_JAVA_INTERPRETED;
    if (!find_blob(buffer, walk->ip))
        return give_up(buffer, GAP_UNREADABLE);
    __s64 size = (__s32)field_of(runtime->frame, hotspot_layout_of(runtime)->frame_size) * (__s64)sizeof(__u64);
    __u64 built = bytes_of_partial_frame(walk->sp, peek_word(buffer, walk->ip - sizeof(__u32)));
    if (built && !returns_to_java(buffer, stack_word(buffer, return_address_slot(walk->sp + built))))
        built = 0;
    if (is_nmethod(runtime)) {
        java->callee = built ? CALLEE_FRAMELESS : CALLEE_NONE;
        java->frame_size = built ?: (__u64)size;
        if (!built && (size <= 0 || !returns_to_java(buffer, stack_word(buffer, return_address_slot(walk->sp + size)))))
            return give_up(buffer, GAP_BETWEEN_FRAMES);
        return STEP_JAVA_SITE;
    }
    // A stub has no frame, or one with a frame pointer, or one of a known size.
    java->callee = CALLEE_NATIVE;
    if (!built && returns_to_java(buffer, stack_word(buffer, walk->sp)))
        built = RETURN_ADDRESS_SIZE;
    if (!built && walk->bp - walk->sp < (size > 0 ? (__u64)size : LARGEST_STUB_FRAME))
        return leave_stub(buffer);
    if (!built && size <= 0)
        return give_up(buffer, GAP_BETWEEN_FRAMES);
    walk->sp += built ?: (__u64)size;
    if (built != RETURN_ADDRESS_SIZE)
        restore_frame_pointer(buffer, walk, walk->sp - 2 * sizeof(__u64));
    walk->ip = stack_word(buffer, return_address_slot(walk->sp));
    return returns_to_java(buffer, walk->ip) ? STEP_JAVA : give_up(buffer, GAP_BETWEEN_FRAMES);
}

STEP(step_java_survey)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    runtime->hotspot.anchor = 0;
    survey_code_cache(buffer);
    return needs_name(buffer) ? find_thread_state(runtime, STEP_JAVA_NAME) : STEP_NATIVE;
}

// Looks for the next run of Java frames where the JVM notes it: in the thread as it leaves Java, and from there in the
// wrapper of each call back into Java. A call of a leaf function is not noted.
STEP(step_java_anchor)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct hotspot_layout *layout = hotspot_layout_of(runtime);
    struct walk *walk = walk_of(buffer);
    __u64 anchor = runtime->hotspot.anchor;
    if (!runtime->last_resume)
        anchor = runtime->thread_state ? runtime->thread_state + layout->anchor : 0;
    if (!anchor)
        return STEP_SEARCH;
    __u64 sp = peek_word(buffer, anchor + layout->anchor_sp);
    __u64 pc = peek_word(buffer, anchor + layout->anchor_pc) ?: peek_word(buffer, return_address_slot(sp));
    if (sp < walk->sp || !code_heap_of(buffer, pc))
        return runtime->last_resume && !sp ? STEP_DONE : STEP_SEARCH;
    walk->ip = pc;
    walk->sp = sp;
    walk->bp = peek_word(buffer, anchor + layout->anchor_fp);
    return begin_run(buffer, RUN_ANCHORED);
}
