# Embeds themes/*.ini as "ui/builtin_themes.inc": a `{"name", "text"},` initialiser for each.

function(lagtop_embed_themes output)
    file(GLOB themes CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/themes/*.ini")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${themes})
    set(initialisers "/* Generated from the themes folder by cmake/Themes.cmake. */\n")
    foreach(theme IN LISTS themes)
        get_filename_component(name "${theme}" NAME_WLE)
        # Every byte is escaped, so that no character of a theme means anything to CMake or to C.
        file(READ "${theme}" text HEX)
        string(REGEX REPLACE "(..)" "\\\\x\\1" text "${text}")
        string(APPEND initialisers "{\"${name}\", \"${text}\"},\n")
    endforeach()
    # Copying leaves an unchanged file's time alone, which spares a rebuild.
    file(WRITE "${output}.new" "${initialisers}")
    configure_file("${output}.new" "${output}" COPYONLY)
endfunction()

lagtop_embed_themes("${PROJECT_BINARY_DIR}/generated/ui/builtin_themes.inc")
add_library(builtin_themes INTERFACE)
target_include_directories(builtin_themes INTERFACE "${PROJECT_BINARY_DIR}/generated")
