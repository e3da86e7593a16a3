set(stages select combine schedule spill allocate lower finish encode)
foreach(stage ${stages})
  add_subdirectory(${stage})
endforeach()

list(TRANSFORM stages PREPEND codegen/)
lanewise_folder(codegen USES support target ir mir object ${stages})
