lanewise_folder(finish USES mir object)
