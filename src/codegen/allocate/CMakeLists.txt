lanewise_folder(allocate USES spill)
