lanewise_folder(ir USES target)
