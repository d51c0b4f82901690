// The agent's entry. A stub has stepped over the red zone, pushed its site's number and called here.
// This lays out struct registers, and gives every register and flag back as it was.
    .section .entry, "ax"
    pushfq
    .irp register, r15, r14, r13, r12, r11, r10, r9, r8, rsp, rbp, rdi, rsi, rbx, rcx, rdx, rax
    push %\register
    .endr
    // The stack pointer at the site is above these 17 words, the return address, the number and the red zone.
    lea 19 * 8 + 128(%rsp), %rax
    mov %rax, 7 * 8(%rsp)
    mov %rsp, %rdi
    mov %rsp, %rbx
    and $-16, %rsp
    cld
    call reach_site
    mov %rbx, %rsp
    .irp register, rax, rdx, rcx, rbx, rsi, rdi, rbp, r8, r8, r9, r10, r11, r12, r13, r14, r15
    pop %\register
    .endr
    popfq
    ret

    .section .note.GNU-stack, "", @progbits
