# What `cmake --install` puts beside the binary: the man page, the shells' completions and the manual.

set(LAGTOP_ZSH_DIR "${CMAKE_INSTALL_DATADIR}/zsh/site-functions" CACHE STRING "Where zsh finds completions")

# With all that the manual links to.
install(FILES ../README.md ../LICENSE TYPE DOC)
install(DIRECTORY ../deploy ../docs ../screenshots ../themes TYPE DOC)

# The rest is written by a program that reads lagtop's tables, and so must run here.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tools/describe/*.c")
add_executable(lagtop-describe ${sources})
target_link_libraries(lagtop-describe PRIVATE lagtop_ui)

# Honours SOURCE_DATE_EPOCH.
string(TIMESTAMP today "%Y-%m-%d" UTC)
set_property(SOURCE "${PROJECT_SOURCE_DIR}/tools/describe/man.c" PROPERTY COMPILE_DEFINITIONS
    LAGTOP_DATE="${today}" LAGTOP_DOC_DIR="${CMAKE_INSTALL_FULL_DOCDIR}")

function(lagtop_describe kind name destination)
    set(output "${CMAKE_CURRENT_BINARY_DIR}/${name}")
    add_custom_command(OUTPUT "${output}" COMMAND lagtop-describe ${kind} "${output}" DEPENDS lagtop-describe)
    add_custom_target(describe_${kind} ALL DEPENDS "${output}")
    # So that a build of the binary alone can be installed. TSan's programs may not start without setarch.
    if(NOT LAGTOP_SANITIZE MATCHES thread)
        add_dependencies(lagtop describe_${kind})
    endif()
    install(FILES "${output}" DESTINATION "${destination}")
endfunction()

lagtop_describe(man lagtop.1 "${CMAKE_INSTALL_MANDIR}/man1")
lagtop_describe(bash lagtop "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
lagtop_describe(zsh _lagtop "${LAGTOP_ZSH_DIR}")
lagtop_describe(fish lagtop.fish "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")
