lanewise_folder(structurize USES ir mir)
