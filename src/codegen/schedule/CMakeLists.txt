lanewise_folder(codegen_schedule USES support target isa mir)
