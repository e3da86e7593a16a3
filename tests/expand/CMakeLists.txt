lanewise_unit_test(expand USES opt)
# The evaluator runs millions of instructions.
target_compile_options(expand_test PRIVATE -O1 -ffp-contract=off)
