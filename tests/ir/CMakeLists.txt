lanewise_unit_test(ir USES ir)
