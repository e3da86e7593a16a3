lanewise_folder(codegen_finish USES support target isa mir)
