lanewise_folder(mir USES isa)
