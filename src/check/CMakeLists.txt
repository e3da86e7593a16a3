lanewise_folder(check USES support target isa object)
