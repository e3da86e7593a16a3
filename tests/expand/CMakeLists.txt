lanewise_unit_test(expand USES legalize)
# The evaluator runs millions of instructions.
target_compile_options(expand_test PRIVATE -O1 -ffp-contract=off)
