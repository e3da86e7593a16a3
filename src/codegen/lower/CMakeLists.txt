lanewise_folder(lower USES mir)
