lanewise_folder(codegen_combine USES support target isa mir)
