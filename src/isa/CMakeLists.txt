lanewise_folder(isa USES target)
