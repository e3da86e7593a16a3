find_library(LANEWISE_SPIRV_TOOLS libSPIRV-Tools.a REQUIRED)

lanewise_folder(frontend_spirv USES support target isa ir frontend/common LINKS ${LANEWISE_SPIRV_TOOLS})
