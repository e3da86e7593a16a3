lanewise_folder(frontend_common USES support target isa ir)
