lanewise_folder(spill USES mir)
