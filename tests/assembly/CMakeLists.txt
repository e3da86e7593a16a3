lanewise_unit_test(assembly USES driver emulator)
target_sources(assembly_test PRIVATE ../isa/respeller.cpp ../isa/sampler.cpp ../random/memory_file.cpp
                                     ../random/reassemble.cpp)
target_include_directories(assembly_test PRIVATE ../isa ../random)
