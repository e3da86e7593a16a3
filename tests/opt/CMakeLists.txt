lanewise_unit_test(opt USES driver)
# The interpreter runs millions of instructions.
target_compile_options(opt_test PRIVATE -O1)
