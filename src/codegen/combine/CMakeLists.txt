lanewise_folder(combine USES mir)
