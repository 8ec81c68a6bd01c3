find_package(TclStub)
if(NOT TCL_INCLUDE_PATH OR NOT TCL_STUB_LIBRARY)
  message(FATAL_ERROR "NDPAD_TCL needs Tcl's headers and stub library: install tcl-dev")
endif()

add_library(ndpad_tcl MODULE
  creation.cpp
  own_commands.cpp
  padding.cpp
  queries.cpp
  session.cpp
  syntax.cpp
  tensor.cpp)
ndpad_internal(ndpad_tcl)
target_include_directories(ndpad_tcl SYSTEM PRIVATE "${TCL_INCLUDE_PATH}")
target_compile_definitions(ndpad_tcl PRIVATE USE_TCL_STUBS)
target_link_libraries(ndpad_tcl PRIVATE ndpad::ndpad "${TCL_STUB_LIBRARY}")

# A library serves one major version of Tcl.
file(STRINGS "${TCL_INCLUDE_PATH}/tcl.h" is_tcl_8 REGEX "define TCL_VERSION[ \t]+\"8")
set(tcl_versions 9.0)
if(is_tcl_8)
  set(tcl_versions 8.6)
endif()

set(package "${CMAKE_CURRENT_BINARY_DIR}/ndpad")
set(tcl_library "libndpad_tcl${CMAKE_SHARED_MODULE_SUFFIX}")
set_target_properties(ndpad_tcl PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}")
configure_file(pkgIndex.tcl.in "${package}/pkgIndex.tcl" @ONLY)
file(CREATE_LINK "${tcl_library}" "${package}/libtorchtcl.so" SYMBOLIC)

set(NDPAD_TCL_INSTALL_DIR "lib/tcltk/ndpad${PROJECT_VERSION}" CACHE STRING "Under the prefix")
install(TARGETS ndpad_tcl LIBRARY DESTINATION "${NDPAD_TCL_INSTALL_DIR}" COMPONENT tcl)
install(FILES "${package}/pkgIndex.tcl" "${package}/libtorchtcl.so" "${PROJECT_SOURCE_DIR}/docs/tcl.md"
        DESTINATION "${NDPAD_TCL_INSTALL_DIR}" COMPONENT tcl)
