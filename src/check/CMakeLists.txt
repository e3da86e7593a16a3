lanewise_folder(check USES object)
