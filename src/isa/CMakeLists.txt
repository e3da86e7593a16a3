lanewise_folder(isa USES support target)
