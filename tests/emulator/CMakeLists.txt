find_program(LLC llc-22 REQUIRED)
find_program(LLD ld.lld-22 REQUIRED)

foreach(wave 32 64)
  add_custom_command(
    OUTPUT kernels${wave}.hsaco
    COMMAND ${LLC} -mcpu=gfx1100 -mattr=+wavefrontsize${wave} -filetype=obj
            ${CMAKE_CURRENT_SOURCE_DIR}/Inputs/kernels.ll -o kernels${wave}.o
    COMMAND ${LLD} -shared kernels${wave}.o -o kernels${wave}.hsaco
    DEPENDS Inputs/kernels.ll)
endforeach()

lanewise_unit_test(emulator USES emulator)
target_sources(emulator_test PRIVATE kernels32.hsaco kernels64.hsaco)
target_compile_definitions(emulator_test PRIVATE KERNEL_DIRECTORY="${CMAKE_CURRENT_BINARY_DIR}")
