# add_subdirectory(<this folder>), and then target_link_libraries(<your target> PRIVATE kafedge).
cmake_minimum_required(VERSION 3.16...3.31)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(kafedge LANGUAGES C)
  add_subdirectory(example)
endif()
option(KAFEDGE_PORTABLE "Compile the portable C even where a library would fit" OFF)

if(NOT KAFEDGE_TARGET)
  set(KAFEDGE_TARGET kafedge)
endif()
if(TARGET ${KAFEDGE_TARGET})
  message(FATAL_ERROR "There is already a target ${KAFEDGE_TARGET}. For another program's kit, "
    "set(KAFEDGE_TARGET another_name) before adding it. For a second model in the same program, "
    "export only its header, with --target c --name another_name.")
endif()

# kafedge.c becomes a source of your target. So it sees that target's own flags, however they were
# given, and chooses the runtime by them.
if(CMAKE_C_COMPILER_LOADED)
  add_library(${KAFEDGE_TARGET} INTERFACE)
  target_sources(${KAFEDGE_TARGET} INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/kafedge.c")
  set(scope INTERFACE)
elseif(CMAKE_SYSTEM_NAME MATCHES "^Generic")
  message(FATAL_ERROR "Add C to the languages of your project(), so that kafedge.c is compiled "
    "for the same processor as your firmware.")
else()
  enable_language(C)
  add_library(${KAFEDGE_TARGET} STATIC kafedge.c)
  set_property(TARGET ${KAFEDGE_TARGET} PROPERTY POSITION_INDEPENDENT_CODE ${UNIX})
  set(scope PUBLIC)
endif()
target_include_directories(${KAFEDGE_TARGET} ${scope} "${CMAKE_CURRENT_SOURCE_DIR}")
# Two kits have the same file names and symbols, so CMake must refuse to link both into one program.
set_target_properties(${KAFEDGE_TARGET} PROPERTIES
  INTERFACE_ONE_KIT_TO_A_PROGRAM ${KAFEDGE_TARGET} COMPATIBLE_INTERFACE_STRING ONE_KIT_TO_A_PROGRAM)

# Only the family must be known here, since a linker cannot read another's archive.
include(CheckCSourceCompiles)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_REQUIRED_QUIET ON)
check_c_source_compiles("#if !defined(__arm__) || defined(__linux__)\n#error\n#endif\nextern int i;" KAFEDGE_ARM)
check_c_source_compiles("#if !defined(__riscv) || defined(__linux__)\n#error\n#endif\nextern int i;" KAFEDGE_RISCV)
if(KAFEDGE_PORTABLE OR NOT (KAFEDGE_ARM OR KAFEDGE_RISCV))
  target_compile_definitions(${KAFEDGE_TARGET} ${scope} KAFEDGE_PORTABLE)
elseif(KAFEDGE_ARM)
  target_link_libraries(${KAFEDGE_TARGET} ${scope} "${CMAKE_CURRENT_SOURCE_DIR}/lib/arm/libkafedge.a")
else()
  target_link_libraries(${KAFEDGE_TARGET} ${scope} "${CMAKE_CURRENT_SOURCE_DIR}/lib/riscv/libkafedge.a")
endif()
