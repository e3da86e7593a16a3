lanewise_folder(legalize USES support target isa ir)
