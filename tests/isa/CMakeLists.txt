find_program(LLVM_MC llvm-mc-22 REQUIRED)

lanewise_unit_test(isa USES isa)
target_compile_definitions(isa_test PRIVATE LLVM_MC="${LLVM_MC}")
