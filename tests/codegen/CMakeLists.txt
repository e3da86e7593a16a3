lanewise_unit_test(codegen USES lower)
