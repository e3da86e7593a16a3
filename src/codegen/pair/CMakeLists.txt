lanewise_folder(pair USES mir)
