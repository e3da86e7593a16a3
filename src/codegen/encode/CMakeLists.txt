lanewise_folder(codegen_encode USES support target isa mir object)
