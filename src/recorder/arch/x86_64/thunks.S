/*
 * The way into the recorder and on to the driver, for any signature of the System V ABI.
 * recorder/thunks.h has the C declarations. Every frame here has unwind information, so stack
 * traces and C++ exceptions pass through.
 */
#include "recorder/arch/x86_64/layout.h"

#include <cet.h>

.macro begin_function name
    .balign 16
    .type \name, @function
\name:
    .cfi_startproc
    _CET_ENDBR
.endm

.macro end_function name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro push_word operand
    pushq \operand
    .cfi_adjust_cfa_offset 8
.endm

.macro pop_word operand
    popq \operand
    .cfi_adjust_cfa_offset -8
.endm

    .text

/* Stub N puts the address of hook N in r11, which carries no argument. */
    .set stub_index, 0
.macro stub
    _CET_ENDBR
    leaq hooks + stub_index * HOOK_SIZE(%rip), %r11
    {disp32} jmp dispatch
    .balign STUB_SIZE
    .set stub_index, stub_index + 1
.endm

/*
 * An export has the first version of exports.map, but not as its default. The loader then binds
 * the program's unversioned references to it, while dlsym never finds it.
 */
.macro exported_stub symbol
    .globl \symbol
    .type \symbol, @function
    .size \symbol, STUB_SIZE
    .symver \symbol, \symbol@FIRSTFAULT_DRIVER, remove
\symbol:
    stub
.endm

    .balign STUB_SIZE
    .globl thunk_stubs
    .hidden thunk_stubs
thunk_stubs:
    .cfi_startproc
#define DRIVER_FUNCTION(symbol, role, stack_words, stream, object, amount) exported_stub symbol
#include "nvidia/driver_functions.def"
    .rept HOOK_COUNT - stub_index
    stub
    .endr
    .cfi_endproc

begin_function dispatch
    cmpb $ROUTE_QUIET, HOOK_ROUTE(%r11)
    jb recorded_route
    je quiet_route
    movq %r11, %xmm0
    cmpb $ROUTE_LAUNCH, HOOK_ROUTE(%r11)
    je intercept_launch
    movq %r11, %rsi
    jmp intercept_poll

    /* A getter whose arguments are all in registers. Success touches nothing. */
quiet_route:
    push_word %r11
    call *HOOK_TARGET(%r11)
    pop_word %rdi
    testl %eax, %eax
    jnz 1f
    ret
1:  movl %eax, %esi
    movq (%rsp), %rdx
    jmp intercept_quiet_failure

recorded_route:
    /* Builds the array that recorder/thunks.h describes. */
    push_word %r9
    push_word %r8
    push_word %rcx
    push_word %rdx
    push_word %rsi
    push_word %rdi
    push_word $0
    movq %rsp, %rsi
    movq %r11, %rdi
    cmpb $ROUTE_SHORT, HOOK_ROUTE(%r11)
    jne 2f
    call intercept_short_call
    addq $56, %rsp
    .cfi_adjust_cfa_offset -56
    ret
    .cfi_adjust_cfa_offset 56

    /* The vector registers go below the array. */
2:  subq $128, %rsp
    .cfi_adjust_cfa_offset 128
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\n, 16 * \n(%rsp)
    .endr
    call intercept_call
    addq $128 + 56, %rsp
    .cfi_adjust_cfa_offset -128 - 56
    ret
end_function dispatch

/* rdi: the words, rsi: the target, rdx: how many stack words to copy */
    .globl thunk_forward
    .hidden thunk_forward
begin_function thunk_forward
    push_word %rbp
    .cfi_offset %rbp, -16
    movq %rsp, %rbp
    .cfi_def_cfa_register %rbp
    movq %rsi, %r11
    testq %rdx, %rdx
    jz 2f
    leaq 0(, %rdx, 8), %rax
    andl $8, %eax
    subq %rax, %rsp /* an odd count would misalign the stack */
1:  pushq 56(%rdi, %rdx, 8)
    decq %rdx
    jnz 1b
2:  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups 16 * \n - 128(%rdi), %xmm\n
    .endr
    movq 48(%rdi), %r9
    movq 40(%rdi), %r8
    movq 32(%rdi), %rcx
    movq 24(%rdi), %rdx
    movq 16(%rdi), %rsi
    movq 8(%rdi), %rdi
    call *%r11
    leave
    .cfi_def_cfa %rsp, 8
    ret
end_function thunk_forward

/*
 * The loader finds dlsym's caller by the return address, and RTLD_NEXT and RTLD_DEFAULT depend on
 * it. So what we do not answer ourselves goes on by a jump, with that address untouched.
 */
    .globl dlsym
begin_function dlsym
    push_word %rdi
    push_word %rsi
    push_word %rax
    movq 24(%rsp), %rdx
    call lookup_intercept
    pop_word %rsi
    pop_word %rsi
    pop_word %rdi
    testq %rdx, %rdx
    jz 1f
    jmp *%rdx
1:  ret
end_function dlsym

    .section .note.GNU-stack, "", @progbits
