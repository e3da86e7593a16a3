lanewise_unit_test(mir USES mir)
