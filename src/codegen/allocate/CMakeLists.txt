lanewise_folder(codegen_allocate USES support target isa mir)
