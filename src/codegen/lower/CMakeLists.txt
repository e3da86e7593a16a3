lanewise_folder(codegen_lower USES support target isa mir)
