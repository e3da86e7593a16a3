lanewise_unit_test(finish USES finish pair)
