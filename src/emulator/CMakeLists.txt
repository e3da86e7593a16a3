lanewise_folder(emulator USES support target isa object)
# Instructions run under the wave's rounding mode, and fuse only what the hardware fuses.
target_compile_options(lanewise_emulator PRIVATE -frounding-math -ffp-contract=off -fno-math-errno)
