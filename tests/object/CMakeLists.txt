lanewise_unit_test(object USES object)
