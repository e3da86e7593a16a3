lanewise_folder(ir USES support target)
