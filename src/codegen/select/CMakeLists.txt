lanewise_folder(codegen_select USES support target isa ir mir)
