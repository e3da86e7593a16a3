lanewise_folder(allocate USES mir)
