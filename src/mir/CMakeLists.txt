lanewise_folder(mir USES support target isa)
