lanewise_folder(opt USES support target isa ir)
