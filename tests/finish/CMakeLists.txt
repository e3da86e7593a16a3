lanewise_unit_test(finish USES codegen)
