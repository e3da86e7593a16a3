find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

lanewise_folder(options USES support target driver explain check emulator
                LINKS CLI11::CLI11 nlohmann_json::nlohmann_json)
