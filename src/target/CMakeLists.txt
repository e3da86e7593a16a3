lanewise_folder(target USES support)
