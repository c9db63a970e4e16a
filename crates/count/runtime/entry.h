/* The ways into the runtime that no C compiler can write. */

/* Machine code calls each of these as __llheat_saving_NAME, which keeps the general registers. */
#define HOOKS "early, ending, resumed, confining, sandboxing, forked, vforked, enter_loop, leave_loop"

#ifdef __x86_64__
/* 1 if the processor has only fxsave, 2 if it has xsave. Asking costs a virtual machine dearly. */
HIDDEN int __llheat_save_kind;

/* Keeps all registers but the flags. It leaves the slab in the word above its return address. */
__asm__(".text\n"
        ".globl __llheat_attach_saving\n.hidden __llheat_attach_saving\n.type __llheat_attach_saving, @function\n"
        "__llheat_attach_saving:\n"
        "  .cfi_startproc; push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16; mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
        "  .irp r, rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11; push %\\r; .endr\n"
        "  cmpl $0, __llheat_save_kind(%rip); jne 1f\n"
        "  mov $1, %eax; cpuid; shr $27, %ecx; and $1, %ecx; inc %ecx; mov %ecx, __llheat_save_kind(%rip)\n"
        "1:sub $2688, %rsp; and $-64, %rsp\n"
        "  .irp at, 512, 520, 528, 536, 544, 552, 560, 568; movq $0, \\at(%rsp); .endr\n"
        "  mov $0xe7, %eax; xor %edx, %edx\n"
        "  cmpl $1, __llheat_save_kind(%rip); je 2f; xsave (%rsp); jmp 3f\n"
        "2:fxsave (%rsp)\n"
        "3:call __llheat_attach_thread; mov %rax, 16(%rbp)\n"
        "  mov $0xe7, %eax; xor %edx, %edx\n"
        "  cmpl $1, __llheat_save_kind(%rip); je 4f; xrstor (%rsp); jmp 5f\n"
        "4:fxrstor (%rsp)\n"
        "5:lea -80(%rbp), %rsp\n"
        "  .irp r, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rbx, rax; pop %\\r; .endr\n"
        "  pop %rbp; .cfi_def_cfa %rsp, 8; ret; .cfi_endproc\n"
        ".irp hook, " HOOKS "\n"
        ".globl __llheat_saving_\\hook\n.hidden __llheat_saving_\\hook\n.type __llheat_saving_\\hook, @function\n"
        "__llheat_saving_\\hook:\n"
        "  .cfi_startproc; push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16; mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
        "  push %rax; push %rcx; push %rdx; push %rsi; push %rdi; push %r8; push %r9; push %r10; push %r11\n"
        "  lea 160(%rbp), %rsi; and $-16, %rsp; call __llheat_\\hook; lea -72(%rbp), %rsp\n"
        "  pop %r11; pop %r10; pop %r9; pop %r8; pop %rdi; pop %rsi; pop %rdx; pop %rcx; pop %rax\n"
        "  pop %rbp; .cfi_def_cfa %rsp, 8; ret; .cfi_endproc\n"
        ".endr\n"
        /* Looks for the thread pointer in %r11 among those that have attached and not ended. */
        ".globl __llheat_check_thread\n.hidden __llheat_check_thread\n.type __llheat_check_thread, @function\n"
        "__llheat_check_thread:\n"
        "  mov %rax, -8(%rsp); mov %rcx, -16(%rsp)\n"
        "  mov %r11, %rax; shr $12, %rax; imul $0x1e3779b1, %eax, %eax; shr $22, %eax\n"
        "  lea __llheat_threads(%rip), %rcx; lea -8(%rcx,%rax,8), %rax\n"
        "1:add $8, %rax; mov (%rax), %rcx; cmp $1, %rcx; jb 2f\n"
        "  cmp %r11, 32(%rcx); jne 1b\n"
        "  cmpq $0, (%rcx)\n"
        "2:mov -8(%rsp), %rax; mov -16(%rsp), %rcx; jne __llheat_attach_saving; ret\n"
        /* The entry point of a program without the C library's start-up code. */
        ".globl __llheat_start\n.hidden __llheat_start\n.weak __llheat_entry\n.hidden __llheat_entry\n"
        "__llheat_start:\n"
        "  push %rdx; push %rdx; call __llheat_starting; pop %rdx; pop %rdx\n"
        "  jmp *1f(%rip)\n"
        ".pushsection .data.rel.ro, \"aw\"; .balign 8; 1: .quad __llheat_entry; .popsection");

static bool has_thread_pointer(void) {
  word pointer = 0;
  KERNEL(SYS_arch_prctl, 0x1003, &pointer);
  return pointer;
}

static void set_thread_pointer(void *pointer) { KERNEL(SYS_arch_prctl, 0x1002, pointer); }
#else
/* Keeps all registers but x16, x17 and the flags. It returns the slab in x16. */
__asm__(".text\n.balign 4\n.arch_extension fp\n.arch_extension simd\n"
        ".globl __llheat_attach_saving\n.hidden __llheat_attach_saving\n.type __llheat_attach_saving, %function\n"
        "__llheat_attach_saving:\n"
        "  stp x29, x30, [sp, #-16]!\n  mov x29, sp\n"
        "  .irp r, x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15, x18\n"
        "  str \\r, [sp, #-16]!\n  .endr\n"
        "  .irp r, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
        "  str q\\r, [sp, #-16]!\n  .endr\n"
        "  bl __llheat_attach_thread\n  mov x16, x0\n"
        "  .irp r, 31,30,29,28,27,26,25,24,23,22,21,20,19,18,17,16,15,14,13,12,11,10,9,8,7,6,5,4,3,2,1,0\n"
        "  ldr q\\r, [sp], #16\n  .endr\n"
        "  .irp r, x18, x15, x14, x13, x12, x11, x10, x9, x8, x7, x6, x5, x4, x3, x2, x1, x0\n"
        "  ldr \\r, [sp], #16\n  .endr\n"
        "  ldp x29, x30, [sp], #16\n  ret\n"
        /* These keep the flags too. */
        ".irp hook, " HOOKS "\n"
        ".globl __llheat_saving_\\hook\n.hidden __llheat_saving_\\hook\n.type __llheat_saving_\\hook, %function\n"
        "__llheat_saving_\\hook:\n"
        "  stp x29, x30, [sp, #-176]!\n  mov x29, sp\n"
        "  stp x1, x2, [sp, #16]\n  stp x3, x4, [sp, #32]\n  stp x5, x6, [sp, #48]\n  stp x7, x8, [sp, #64]\n  stp x9, x10, [sp, #80]\n"
        "  stp x11, x12, [sp, #96]\n  stp x13, x14, [sp, #112]\n  stp x15, x16, [sp, #128]\n  stp x17, x18, [sp, #144]\n"
        "  mrs x1, nzcv\n  str x1, [sp, #160]\n  add x1, sp, #192\n  bl __llheat_\\hook\n  ldr x1, [sp, #160]\n  msr nzcv, x1\n"
        "  ldp x1, x2, [sp, #16]\n  ldp x3, x4, [sp, #32]\n  ldp x5, x6, [sp, #48]\n  ldp x7, x8, [sp, #64]\n  ldp x9, x10, [sp, #80]\n"
        "  ldp x11, x12, [sp, #96]\n  ldp x13, x14, [sp, #112]\n  ldp x15, x16, [sp, #128]\n  ldp x17, x18, [sp, #144]\n"
        "  ldp x29, x30, [sp], #176\n  ret\n"
        ".endr\n"
        /* The entry point of a program without the C library's start-up code. */
        ".globl __llheat_start\n.hidden __llheat_start\n.weak __llheat_entry\n.hidden __llheat_entry\n"
        "__llheat_start:\n"
        "  mov x19, x0\n  bl __llheat_starting\n  mov x0, x19\n"
        "  adrp x16, 1f\n  ldr x16, [x16, :lo12:1f]\n  br x16\n"
        ".pushsection .data.rel.ro, \"aw\"\n.balign 8\n1: .xword __llheat_entry\n.popsection");

static bool has_thread_pointer(void) { return this_thread(); }

static void set_thread_pointer(void *pointer) { __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer)); }
#endif

extern const ElfW(Ehdr) __ehdr_start WEAK HIDDEN;

/* Counted code calls this where it may run before the C library has made thread-local storage, as
 * an ifunc resolver of a static program does. The library replaces the makeshift later. */
HIDDEN void __llheat_early(void) {
  if (has_thread_pointer()) return;
  word reach = PAGE;
  for (int at = 0; &__ehdr_start && at < __ehdr_start.e_phnum; at++) {
    const ElfW(Phdr) *segment = (const ElfW(Phdr) *)((const char *)&__ehdr_start + __ehdr_start.e_phoff) + at;
    if (segment->p_type == PT_TLS) reach += round_up(segment->p_memsz + segment->p_align, PAGE);
  }
  void **pointer = (void **)((char *)allocate(0, 2 * reach) + reach);
  *pointer = pointer;
  set_thread_pointer(pointer);
}

HIDDEN void __llheat_starting(void) {
  is_freestanding = true;
  __llheat_early();
}
