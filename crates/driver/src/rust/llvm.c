/* Optimises and compiles IR with the LLVM library of a Rust toolchain, which has no opt or llc.
 *
 * usage: llvm STEP LEVEL ARGUMENT INPUT OUTPUT [LLVM FLAG...]
 *   text      prints the module after the passes in ARGUMENT
 *   tagged    the same, with a type for each access to memory
 *   object    compiles it after those passes
 *   assembly  compiles it to commented assembly
 *   assemble  assembles INPUT for the triple in ARGUMENT
 *
 * The toolchain has no headers, so what is used of LLVM's C interface is declared here. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void *Ref;

Ref LLVMContextCreate(void), LLVMCreatePassBuilderOptions(void);
int LLVMCreateMemoryBufferWithContentsOfFile(const char *, Ref *, char **), LLVMParseIRInContext(Ref, Ref, Ref *, char **);
const char *LLVMGetBufferStart(Ref), *LLVMGetTarget(Ref), *LLVMGetSection(Ref), *LLVMGetValueName2(Ref, size_t *);
size_t LLVMGetBufferSize(Ref);
Ref LLVMModuleCreateWithNameInContext(const char *, Ref), LLVMGetModuleFlag(Ref, const char *, size_t);
void LLVMSetTarget(Ref, const char *), LLVMSetModuleInlineAsm2(Ref, const char *, size_t);
void LLVMParseCommandLineOptions(int, const char *const *, const char *);
int LLVMGetTargetFromTriple(const char *, Ref *, char **), LLVMTargetMachineEmitToFile(Ref, Ref, const char *, int, char **);
Ref LLVMCreateTargetMachine(Ref, const char *, const char *, const char *, int, int, int);
void LLVMSetTargetMachineAsmVerbosity(Ref, int);
void LLVMPassBuilderOptionsSetSLPVectorization(Ref, int), LLVMPassBuilderOptionsSetLoopVectorization(Ref, int);
Ref LLVMRunPasses(Ref, const char *, Ref, Ref);
char *LLVMGetErrorMessage(Ref);
int LLVMPrintModuleToFile(Ref, const char *, char **);
Ref LLVMGetFirstFunction(Ref), LLVMGetNextFunction(Ref), LLVMGetFirstBasicBlock(Ref), LLVMGetNextBasicBlock(Ref);
Ref LLVMGetFirstInstruction(Ref), LLVMGetNextInstruction(Ref);
Ref LLVMIsALoadInst(Ref), LLVMIsAStoreInst(Ref), LLVMIsAMemIntrinsic(Ref);
unsigned LLVMGetMDKindIDInContext(Ref, const char *, unsigned);
void LLVMSetSection(Ref, const char *), LLVMSetMetadata(Ref, unsigned, Ref);
Ref LLVMMetadataAsValue(Ref, Ref), LLVMValueAsMetadata(Ref);
Ref LLVMMDStringInContext2(Ref, const char *, size_t), LLVMMDNodeInContext2(Ref, Ref *, size_t);
Ref LLVMInt64TypeInContext(Ref), LLVMConstInt(Ref, unsigned long long, int);

enum { ASSEMBLY_FILE = 0, OBJECT_FILE = 1, STATIC_CODE = 1, INDEPENDENT_CODE = 2 };

#define EACH(item, kind, parent) for (Ref item = LLVMGetFirst##kind(parent); item; item = LLVMGetNext##kind(item))
#define START(target, part) do { void LLVMInitialize##target##part(void); LLVMInitialize##target##part(); } while (0)
#define START_ALL(target) \
  START(target, TargetInfo); START(target, Target); START(target, TargetMC); START(target, AsmPrinter); START(target, AsmParser)

static Ref context;
static char *error;

static void check(int has_failed) {
  if (!has_failed) return;
  fprintf(stderr, "error: %s\n", error ? error : "cannot write the output");
  exit(1);
}

static Ref string(const char *text) { return LLVMMDStringInContext2(context, text, strlen(text)); }

/* Rust has no type-based aliasing. With one type for all of its accesses, the counters can have another. */
static void tag_accesses(Ref module) {
  Ref zero = LLVMValueAsMetadata(LLVMConstInt(LLVMInt64TypeInContext(context), 0, 0));
  Ref root = LLVMMDNodeInContext2(context, (Ref[]){string("Rust")}, 1);
  Ref type = LLVMMDNodeInContext2(context, (Ref[]){string("omnipotent char"), root, zero}, 3);
  Ref tag = LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, (Ref[]){type, type, zero}, 3));
  unsigned kind = LLVMGetMDKindIDInContext(context, "tbaa", 4);
  EACH(function, Function, module) EACH(block, BasicBlock, function) EACH(access, Instruction, block)
    if (LLVMIsALoadInst(access) || LLVMIsAStoreInst(access) || LLVMIsAMemIntrinsic(access)) LLVMSetMetadata(access, kind, tag);
}

/* As rustc has it, so that the linker drops what is not used. */
static void give_own_section(Ref function) {
  size_t length;
  const char *name = LLVMGetValueName2(function, &length), *own = LLVMGetSection(function);
  if (own && *own) return;
  char *section = malloc(length + sizeof ".text.");
  sprintf(section, ".text.%.*s", (int)length, name + (*name == 1));
  LLVMSetSection(function, section);
  free(section);
}

int main(int count, const char **words) {
  const char *step = words[1], *level = words[2], *argument = words[3], *input = words[4], *output = words[5];
  START_ALL(X86);
  START_ALL(AArch64);
  LLVMParseCommandLineOptions(count - 5, words + 5, "");
  context = LLVMContextCreate();
  Ref buffer, module, target;
  check(LLVMCreateMemoryBufferWithContentsOfFile(input, &buffer, &error));
  int assembles = !strcmp(step, "assemble"), is_tagged = !strcmp(step, "tagged"), is_assembly = !strcmp(step, "assembly");
  if (assembles) {
    LLVMSetTarget(module = LLVMModuleCreateWithNameInContext("", context), argument);
    LLVMSetModuleInlineAsm2(module, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
  } else {
    check(LLVMParseIRInContext(context, buffer, &module, &error));
  }

  const char *triple = LLVMGetTarget(module);
  check(LLVMGetTargetFromTriple(triple, &target, &error));
  int effort = *level >= '0' && *level <= '3' ? *level - '0' : 2;
  int code = assembles || LLVMGetModuleFlag(module, "PIC Level", 9) ? INDEPENDENT_CODE : STATIC_CODE;
  /* Each function names its own processor and features. */
  const char *features = assembles && !strncmp(triple, "aarch64", 7) ? "+all" : "";
  Ref machine = LLVMCreateTargetMachine(target, triple, "", features, effort, code, 0);
  if (!assembles && !is_assembly) {
    Ref options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetSLPVectorization(options, *level == '3');
    LLVMPassBuilderOptionsSetLoopVectorization(options, effort >= 2 && *level != 'z');
    Ref failure = LLVMRunPasses(module, argument, machine, options);
    check(failure && (error = LLVMGetErrorMessage(failure)));
  }
  if (is_tagged || !strcmp(step, "text")) {
    if (is_tagged) tag_accesses(module);
    check(LLVMPrintModuleToFile(module, output, &error));
    return 0;
  }
  EACH(function, Function, module) if (LLVMGetFirstBasicBlock(function)) give_own_section(function);
  LLVMSetTargetMachineAsmVerbosity(machine, is_assembly);
  check(LLVMTargetMachineEmitToFile(machine, module, output, is_assembly ? ASSEMBLY_FILE : OBJECT_FILE, &error));
  return 0;
}
