lanewise_folder(select USES structurize)
