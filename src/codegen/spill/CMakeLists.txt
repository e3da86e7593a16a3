lanewise_folder(codegen_spill USES support target isa mir)
